// The four figures at the top.

const OUTCOMES = ["passed", "failed", "skipped", "active"];
const NO_CLOSED_TEXT = JOBS.length ? "No dimension but job lists its values." : "Every dimension is open.";

function tile(id, title, ...children) {
  return h("div.tile", { id }, h("h2", {}, title), children);
}

function progress(part, whole, remark) {
  const figure = h("p.figure", {}, h("b", {}, number(part)), ` of ${number(whole)}`);
  return [figure, h("div.progress", {}, meter(part, whole), whole && percent(part, whole)), h("p.remark", {}, remark)];
}

const lacking = (reason) => [h("p.figure", {}, h("b", {}, "–")), h("p.remark", {}, reason)];

function kindLink(cases, kind, words = kind) {
  const amount = countTests(cases.filter(KINDS.get(kind)));
  return amount && link("a", testsOfKind(kind), { key: `total ${kind}` }, `${counted(amount, "test")} ${words}`);
}

function remarksLink(cases, kind, view) {
  const amount = remarksIn(cases, kind).length;
  return amount && link("a", { view }, { key: `total ${kind}` }, `${counted(amount, "case")} ${kind}`);
}

/** Why the outcomes add up to more than the tests. */
function mixedOutcomesNote(cases) {
  const isMixed = (own) => OUTCOMES.filter((outcome) => own.some(KINDS.get(outcome))).length > 1;
  const mixed = [...groupBy(cases, (each) => each.test).values()].filter(isMixed).length;
  const text = `Parameters or runs differ in ${counted(mixed, "test")}, counted under each outcome.`;
  return mixed && h("p.footnote", {}, text);
}

function testsTile({ cases, tests }) {
  const hasRun = cases.some((each) => each.status === "passed" || each.failed);
  const [unrun, data] = [countUnrun(cases), countDataCases(cases)];
  const links = [
    ["passed", "failed", "skipped"].map((kind) => kindLink(cases, kind)),
    hasRun && kindLink(cases, "active", "not run"),
    kindLink(cases, "inexact"),
    unrun && link("a", { view: "jobs" }, { key: "total in no job" }, `${counted(unrun, "case")} in no job`),
    remarksLink(cases, "muted", "jobs"),
    remarksLink(cases, "in no report", "results"),
    remarksLink(cases, "skipped everywhere", "results"),
  ];
  const files = counted(new Set(cases.map((each) => (each.data ?? each).file)).size, "file");
  return [
    h("p.figure", {}, h("b", {}, number(tests))),
    h("p.progress", {}, `in ${files}`, data && `, with ${counted(data, "data case")}`),
    h("p.remark", {}, links),
    hasRun && mixedOutcomesNote(cases),
  ];
}

function remainder(view, amount, text) {
  return amount && link("a", { view }, { key: `total ${text}` }, `${number(amount)} ${text}`);
}

function classifiedTile({ tests, unclassified }) {
  return progress(tests - unclassified, tests, remainder("unclassified", unclassified, "to classify"));
}

function valuesTile({ listed, unused }) {
  if (!CLOSED.length) return lacking(NO_CLOSED_TEXT);
  return progress(listed.length - unused.length, listed.length, remainder("gaps", unused.length, "unused"));
}

function pairsTile({ pairs, possiblePairs }) {
  if (CLOSED.length < 2) return lacking("Needs two dimensions that list their values.");
  return progress(pairs.size, possiblePairs, remainder("gaps", possiblePairs - pairs.size, "missing"));
}

function totals(selection) {
  return [
    tile("total-tests", countDataCases(CASES) ? "Tests" : "Test functions", testsTile(selection)),
    tile("total-classified", "Classified", classifiedTile(selection)),
    tile("total-values", "Values covered", valuesTile(selection)),
    tile("total-pairs", "Pairs covered", unlessTooMany(() => pairsTile(selection))),
  ];
}
