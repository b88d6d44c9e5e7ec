// The small box that stands for a cell, and the words for it.

// Where more than this share of the tests may cover a cell without saying so, its 0 gets a question mark.
const DOUBTFUL_SHARE = 0.1;
const MARK_TEXTS = { uncovered: "0", invalid: "n/a", failed: "fail", skipped: "skip", unrun: "no job", lead: "lead" };

/** Every state has its own text and pattern as well as its own colour. */
const mark = (state) => h(`span.mark.${state}`, {}, MARK_TEXTS[state]);
const excludedMark = () => h("span.mark.excluded", {}, "–");
const hiddenMark = (tests) => h("span.mark.hidden", {}, `(${number(tests)})`);
const doubtfulMark = () => h("span.mark.uncovered.doubtful", {}, "0");

function coveredMark({ covered, failed, weakness }, most = covered) {
  const level = Math.ceil((4 * Math.log1p(covered)) / Math.log1p(Math.max(most, 4)));
  const element = h("span.mark.covered", { "data-level": level }, number(covered));
  element.classList.toggle("troubled", failed > 0);
  element.classList.toggle("weak", Boolean(weakness));
  return element;
}

function isDoubtful(cell, selection) {
  const silent = Math.max(selection.candidatesFor(cell), ...cell.map((value) => selection.testsBlindTo(value)));
  return silent > DOUBTFUL_SHARE * selection.tests;
}

/** Says which of a cell's values inference cannot find. */
function blindnessText(cell, selection) {
  const values = cell.filter((value) => selection.testsBlindTo(value));
  if (!values.length) return "";
  return `${values.map((value) => cellText([value])).join(" and ")} cannot be inferred`;
}

function markOf(count, selection, most) {
  if (count.state === "covered") return coveredMark(count, most);
  if (count.state === "invalid") return mark("invalid");
  if (selection.rulesOut(count.cell)) return excludedMark();
  const hidden = countTests(selection.hiddenFor(count.cell));
  if (hidden) return hiddenMark(hidden);
  if (count.state !== "uncovered") return mark(count.state);
  if (selection.leadsFor(count.cell).length) return mark("lead");
  if (isDoubtful(count.cell, selection)) return doubtfulMark();
  return mark("uncovered");
}

/** The tests that claim a cell in vain. */
function setbacks({ failed, skipped, unrun }) {
  return [
    failed && counted(failed, "failed test"),
    skipped && counted(skipped, "skipped test"),
    unrun && `${counted(unrun, "test")} in no job`,
  ].filter(Boolean);
}

const hiddenText = (cases) => cases.length && `${counted(countTests(cases), "test")} by inferred or default values`;
const acceptedGapOf = (cell) => ACCEPTED_GAPS.find((gap) => holds(cell, gap.cell));

const WEAKNESSES = { weak: "only manual or muted commands select it", doubtful: "no job is sure to select it" };
const weaknessText = ({ kind, reason }) => `${kind}: ${WEAKNESSES[kind]}${reason && ` (${reason})`}`;

function coveredWords(count) {
  const unwritten = count.covered - count.written;
  return [
    counted(count.covered, "test"),
    ...setbacks(count),
    unwritten && `${number(unwritten)} inferred or default`,
    count.weakness && weaknessText(count.weakness),
  ];
}

function uncoveredWords(count, selection) {
  if (selection.rulesOut(count.cell)) return ["ruled out by the filters"];
  const leads = countTests(selection.leadsFor(count.cell));
  const hidden = hiddenText(selection.hiddenFor(count.cell));
  const [accepted, candidates] = [acceptedGapOf(count.cell), selection.candidatesFor(count.cell)];
  return [
    IDLE_JOBS.some((job) => count.cell.includes(job)) ? "no tests" : "uncovered",
    hidden && `but covered in ${hidden}`,
    ...setbacks(count),
    leads && counted(leads, "lead"),
    candidates && `but ${counted(candidates, "unclassified test")} may cover it`,
    blindnessText(count.cell, selection),
    accepted && `accepted: ${accepted.reason}`,
  ];
}

function describe(count, selection) {
  let words = ["invalid"];
  if (count.state === "covered") words = coveredWords(count);
  else if (count.state !== "invalid") words = uncoveredWords(count, selection);
  return `${cellText(count.cell)}: ${words.filter(Boolean).join(", ")}`;
}

/** A sentence on why a gap may be none, or nothing if every test is classified. */
function doubtText({ candidateTests, isNarrowed, tests }) {
  if (!candidateTests) return "";
  if (isNarrowed) return `${counted(candidateTests, "unclassified test")} may cover more.`;
  return `Unclassified tests (${outOf(candidateTests, tests)}) may cover more.`;
}
