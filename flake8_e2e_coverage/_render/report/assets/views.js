// The views, and the tabs that choose one.

function overview(selection) {
  const cards = h("div.overview", {}, heatMap(selection), topGaps(selection), valueBars(selection));
  return [!selection.tests && noTestsNotice(selection), cards];
}

const VIEWS = new Map([
  ["overview", { title: "Overview", draw: overview }],
  ["explorer", { title: "Explorer", draw: explorerView }],
  ["gaps", { title: "Gaps", draw: gapsView }],
  ["tests", { title: "Tests", draw: testsView, amount: (selection) => selection.tests }],
  ["unclassified", { title: "Unclassified", draw: unclassifiedView, amount: (selection) => selection.unclassified }],
  ["jobs", { title: "Jobs", draw: jobsView, amount: (selection) => searchedJobs(selection).length }],
  ["results", { title: "Not run", draw: resultsView }],
  ["findings", { title: "Findings", draw: findingsView, amount: () => searchedFindings().length }],
]);
if (!JOBS.length) VIEWS.delete("jobs");
if (!HAS_RUN_REMARKS) VIEWS.delete("results");

const THEMES = [["auto", "Auto"], ["light", "Light"], ["dark", "Dark"]];

function tabs(current, selection) {
  return [...VIEWS].map(([view, { title, amount }]) => {
    const attributes = { key: `tab ${view}`, "aria-current": view === current ? "page" : null };
    return link("a", { view }, attributes, title, amount && [" ", h("small", {}, number(amount(selection)))]);
  });
}
