// What the check command would say. A finding claims no values, so only the search narrows the list.

function searchedFindings() {
  const words = allSearchWords().map((word) => word.toLowerCase());
  return FINDINGS.filter(({ code, message, file }) => hasWords(`${code} ${message} ${file.path}`, words));
}

function findingsView() {
  const findings = searchedFindings();
  const whenEmpty = FINDINGS.length ? "No finding matches the search." : "There are no findings.";
  if (!findings.length) return card("findings", "Findings", null, notice(whenEmpty));
  const codes = [...groupBy(findings, ({ code }) => code)].sort(([one], [other]) => (one < other ? -1 : 1));
  const lead = summary(`${codes.map(([code, group]) => `${number(group.length)} ${code}`).join(", ")}.`);
  const { items, controls } = pageOf("findings", findings, ROWS_A_PAGE, "findings");
  const rows = items.map((finding) => [
    h("span.flag.failed", {}, finding.code),
    h("div.test", {}, h("p", {}, finding.message), place(finding)),
  ]);
  return card("findings", "Findings", null, lead, table("findings", ["Code", "Finding"], rows, controls));
}
