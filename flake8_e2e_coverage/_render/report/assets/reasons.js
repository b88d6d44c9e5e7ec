// Cases that share a reason: those that are muted or manual, and those that ran in no report.

const REMARK_TITLES = {
  muted: "Cases whose failure fails nothing",
  manual: "Cases that only a person starts",
  "in no report": "Cases in no report",
  "skipped everywhere": "Cases that were skipped everywhere",
  "perhaps not run": "Cases that may not have run",
};
const HAS_RUN_REMARKS = RUN_REMARKS.some((kind) => CASES.some(KINDS.get(kind)));

function remarkGroup([reason, remarks], kind) {
  const item = ({ each, id }) => h("li", {}, link("a", testAlone(each), { key: `${kind} ${id}` }, wrappable(id)));
  const title = wrappable(`${counted(remarks.length, "case")}: ${reason || "no reason is given"}`);
  return h("li", {}, foldedList(`${kind} ${reason}`, title, () => remarks.map(item)));
}

/** The largest group comes first. Cases in no report have no reason, and go by their file. */
function remarksCard(kind, selection) {
  const remarks = remarksIn(selection.cases, kind);
  if (!remarks.length) return null;
  const groups = groupBy(remarks, ({ each, reason }) => (kind === "in no report" ? each.file.path : reason));
  const sorted = [...groups].sort(([, one], [, other]) => other.length - one.length);
  const id = kind.replaceAll(" ", "-");
  const { items, controls } = pageOf(id, sorted, ROWS_A_PAGE, "groups");
  const lead = summary(`${counted(remarks.length, "case")}${among(selection)}.`);
  const list = h("ul.names", {}, items.map((group) => remarkGroup(group, kind)));
  return card(id, REMARK_TITLES[kind], null, lead, controls(), list);
}

function resultsView(selection) {
  const cards = RUN_REMARKS.map((kind) => remarksCard(kind, selection)).filter(Boolean);
  return h("div.stack", {}, cards.length ? cards : notice(`Every active case ran somewhere${among(selection)}.`));
}
