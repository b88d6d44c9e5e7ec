// The Gaps view: what nothing covers, what of that is accepted, and what CI does not run.

function unusedRow({ cell }, selection) {
  const [value] = cell;
  const description = value.description && h("span.description", {}, value.description);
  const notes = [setbackNote(cell, selection), acceptedNote(cell), leadList(cell, selection)];
  return [[cellLink(cell), " ", description, notes, mentionList(value, selection)]];
}

function unusedValues(selection) {
  if (!CLOSED.length) return notice("Every dimension is open, so no value can be missing.");
  const { listed } = selection;
  const unused = selection.unused.filter((count) => !selection.excludes(count.cell));
  const forbidden = selection.unused.length - unused.length;
  const leftOut = forbidden && ` Left out: ${counted(forbidden, "value")} that INVALID_COMBOS forbids here.`;
  if (!unused.length) return notice(`No value is unused${among(selection)}.`, leftOut);
  const lead = summary(`Unused${among(selection)}: ${outOf(unused.length, listed.length)} values.`, leftOut);
  const { items, controls } = pageOf("unused", unused, ROWS_A_PAGE, "values");
  return [lead, table("unused", ["Value"], items.map((count) => unusedRow(count, selection)), controls)];
}

function acceptedRow({ cell, reason }) {
  const isCovered = CASES.some((each) => each.covers && holds(each.claim, cell));
  const stale = isCovered && h("p.setback", {}, "This is covered again. Take it out of ACCEPTED_GAPS.");
  return [[cellLink(cell), h("p", {}, reason), stale]];
}

function acceptedCard(selection) {
  const gaps = ACCEPTED_GAPS.filter(({ cell }) => !selection.excludes(cell));
  if (!gaps.length) return null;
  const { items, controls } = pageOf("accepted", gaps, ROWS_A_PAGE, "gaps");
  const lead = summary("The taxonomy gives a reason for these. They still count as gaps.");
  return card("accepted", "Accepted gaps", null, lead, table("accepted", ["Gap"], items.map(acceptedRow), controls));
}

function jobsCard(selection) {
  const inNoJob = countTests(selection.cases.filter((each) => each.inNoJob));
  if (!inNoJob && !DATA.idleJobs.length) return null;
  const idle = separated(DATA.idleJobs.map((name) => h("code", {}, name)), ", ");
  const tests = link("a", testsOfKind("in no job"), { key: "no job" }, counted(inNoJob, "test"));
  return card("jobs", "CI jobs", null, [
    inNoJob && h("p", {}, `In no job, so never run${among(selection)}: `, tests, "."),
    idle.length && h("p", {}, "Idle jobs, which select none of the tests that were read: ", idle, "."),
  ]);
}

/** Why a gap in the labels may be no gap in the tests. */
function doubtNotice(selection) {
  const blind = selection.listed.filter(({ cell: [value] }) => selection.testsBlindTo(value)).length;
  const reasons = [
    doubtText(selection),
    selection.leadsFor([]).length && "A lead is one whose code shows the missing values.",
    blind && `The taxonomy has no clue for ${counted(blind, "value")}, which inference therefore cannot find.`,
  ].filter(Boolean);
  return reasons.length && notice(["These are gaps in the labels.", ...reasons].join(" "));
}

function gapsView(selection) {
  const values = card("unused", "Unused values", null, unusedValues(selection));
  return [
    doubtNotice(selection),
    h("div.halves", {}, [
      h("div.stack", {}, jobsCard(selection), values, acceptedCard(selection)),
      CLOSED.length > 1 && card("pairs", "Missing pairs", null, unlessTooMany(() => missingPairs(selection))),
    ]),
  ];
}
