// The table of tests, with a row for each distinct claim of each.

// A test can be in dozens of jobs. More values than this in one dimension are folded.
const MOST_OPEN_VALUES = 8;
const ORIGIN_TEXTS = { inferred: "Inferred from the test's code", default: "A default for the test's path" };

function flags(each) {
  const flag = (kind, text, title = null) => h(`span.flag.${kind}`, { title }, text);
  return [
    (each.skipped || each.status !== "skipped") && flag(each.status, each.status),
    each.covers && each.failed && flag("failed", "also failed", "It failed for another parameter, or in another run"),
    each.unrun.length && flag("unrun", "in no job", "No CI job selects it"),
    [...new Set(each.remarks.map(({ kind }) => kind))].map((kind) => flag("noted", kind)),
    !each.classified && flag("unclassified", "unclassified"),
    !each.exact && flag("inexact", "inexact"),
  ];
}

function claimedValue(each, value, where) {
  const origin = originOf(each, value);
  if (origin === "written") return valueButton(value, where);
  const title = ORIGIN_TEXTS[origin] ?? `implied by ${implication(each, value).rule}`;
  return valueButton(value, where, { "data-origin": origin, title });
}

function claimedValues(each, dimension, where) {
  const values = valuesIn(each.claim, dimension);
  const buttons = () => values.map((value) => claimedValue(each, value, where));
  if (values.length <= MOST_OPEN_VALUES) return buttons();
  const key = `values ${each.id} ${cellKey(values)}`;
  return foldedList(key, counted(values.length, "value"), () => h("li", {}, buttons()));
}

/** What a test's code shows, beyond what it writes. */
function evidenceList(each) {
  const evidence = each.evidence.filter(({ value }) => !each.claim.includes(value) || !isWritten(each, value));
  if (!evidence.length) return null;
  const title = `Its code shows ${evidence.map(({ value }) => value.name).join(", ")}`;
  const key = `evidence ${each.id} ${cellKey(each.claim)}`;
  return foldedList(key, title, () => evidence.map((one) => h("li", {}, evidenceLine(one, each))));
}

/** Names the parameters that no job runs, if a job runs the test's others. */
function unrunNote({ unrun }) {
  const suffixes = unrun.map(({ suffix }) => suffix).filter(Boolean);
  return suffixes.length && h("p.parameters", {}, `No job runs ${suffixes.join(", ")}`);
}

/** Why a case, or some of its parameters, is in no job, is not guarded or did not run. */
function reasonNotes({ unrun, remarks, note }) {
  const groups = groupBy(remarks, ({ kind, reason }) => [kind, reason].filter(Boolean).join(": "));
  const lines = [...groups].map(([text, alike]) => `${alike.map(({ suffix }) => suffix).join(" ")} ${text}`.trim());
  if (note && !remarks.some(({ reason }) => reason === note)) lines.push(note);
  const nearest = [...groupBy(unrun, (one) => one.nearest.join()).values()].map(([one]) => nearestNote(one.nearest));
  return [nearest, lines.map((line) => h("p.why", {}, wrappable(line)))];
}

function caseRow(each, dimensions) {
  const reason = each.reason && h("p.reason", {}, "Inexact: ", wrappable(each.reason));
  const notes = [unrunNote(each), reasonNotes(each), reason, evidenceList(each)];
  const test = h("div.test", {}, h("b", {}, wrappable(shortName(each))), places(each), notes);
  // A filter moves the row, and the focus must go with it.
  const where = `${each.id} ${cellKey(each.claim)}`;
  return [test, flags(each), ...dimensions.map((dimension) => claimedValues(each, dimension, where))];
}

/** As in "those that failed or are skipped". */
function uncoveringWords(cases) {
  const reasons = [
    cases.some((each) => each.status === "failed") && "failed",
    cases.some((each) => each.skipped) && "are skipped",
    cases.some((each) => each.status === "skipped" && !each.skipped) && "are in no job",
  ];
  return `those that ${reasons.filter(Boolean).join(" or ")}`;
}

function testsText(cases) {
  const data = countDataCases(cases);
  const functions = countTests(cases) - data;
  return separated([functions && counted(functions, "test function"), data && counted(data, "data case")], " and ");
}

function casesSummary(cases) {
  const unrun = countUnrun(cases);
  const tests = countTests(cases);
  const covering = countTests(cases.filter((each) => each.covers));
  return summary(
    testsText(cases),
    tests < cases.length && ` in ${counted(cases.length, "row")}, one for each distinct claim`,
    ".",
    covering < tests && !chosenKinds().length && ` Without ${uncoveringWords(cases)}, that is ${number(covering)}.`,
    unrun && ` ${counted(unrun, "case")} in no job: each is a whole test, or a parameter that its row names.`,
    cases.some((each) => !each.exact) && " An inexact test may have other values than can be read.",
  );
}

function caseTable(name, title, cases) {
  const sorted = sortedCases(cases);
  const { items, controls } = pageOf(name, sorted, ROWS_A_PAGE, "rows");
  const dimensions = DIMENSIONS.filter((dimension) => cases.some(({ claim }) => valuesIn(claim, dimension).length));
  const headers = [
    sortHeader(["test", "Test"], ["file", "File"]),
    sortHeader(["status", "Status"]),
    ...dimensions.map((dimension) => sortHeader([filterKey(dimension), dimension.label])),
  ];
  const save = h("button", { type: "button", key: "csv", click: () => saveCsv(name, sorted) }, "Export CSV");
  const rows = items.map((each) => caseRow(each, dimensions));
  return card(name, title, save, casesSummary(cases), table(name, headers, rows, controls));
}

function noTestsNotice(selection) {
  if (!CASES.length) return notice("No test was found.");
  const { asked, candidateTests } = selection;
  const blindness = blindnessText([...asked], selection);
  const doubt = candidateTests && ` But ${counted(candidateTests, "unclassified test")} may, once labelled.`;
  const words = selection.hidden.length ? "No test matches by its written values." : "No test matches the filters.";
  return notice(words, doubt, blindness && ` With no clue in the taxonomy, ${blindness}.`);
}

/** Why the values that were asked for have no test, if the taxonomy says. */
function reasonForGap(selection) {
  if (selection.cases.some((each) => each.covers) || valueFilters().some((values) => values.length > 1)) return null;
  const cell = [...selection.asked];
  if (!isValid(cell)) return notice("INVALID_COMBOS says that these values do not go together.");
  const accepted = acceptedGapOf(cell);
  return accepted && notice(`This gap is accepted: ${accepted.reason}`);
}

function testsView(selection) {
  let tests = card("tests", "Tests", null, noTestsNotice(selection));
  if (selection.tests) tests = caseTable("tests", "Tests", selection.cases);
  return h("div.stack", {}, reasonForGap(selection), tests, leadsCard(selection));
}

function unclassifiedView(selection) {
  const title = "Unclassified tests";
  if (selection.unclassified) return caseTable("unclassified", title, unclassified(selection.cases));
  if (selection.tests) return card("unclassified", title, null, notice("Every test here is classified."));
  return card("unclassified", title, null, noTestsNotice(selection));
}
