// Drawing the whole page from the state.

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
  ["findings", { title: "Findings", draw: findingsView, amount: () => searchedFindings().length }],
]);
const THEMES = [["auto", "Auto"], ["light", "Light"], ["dark", "Dark"]];

function tabs(current, selection) {
  return [...VIEWS].map(([view, { title, amount }]) => {
    const attributes = { key: `tab ${view}`, "aria-current": view === current ? "page" : null };
    return link("a", { view }, attributes, title, amount && [" ", h("small", {}, number(amount(selection)))]);
  });
}

function origin() {
  const commit = DATA.commit && h("span", {}, "Commit ", commitCode(DATA.commit));
  const selectors = separated(DATA.where.map((selector) => h("code", {}, selector)), " and ");
  return [commit, selectors.length && h("span", {}, "Only tests with ", selectors)];
}

function draw() {
  const theme = chosen("theme", THEMES.map(([name]) => name));
  const view = chosen("view", [...VIEWS.keys()]);
  const selection = currentSelection();
  document.documentElement.dataset.theme = theme;
  redraw(byId("theme"), select("theme", "Theme", THEMES, theme));
  redraw(byId("warnings"), warnings());
  redraw(byId("totals"), totals(selection));
  redraw(byId("tabs"), tabs(view, selection));
  drawFilters(selection);
  redraw(byId("view"), VIEWS.get(view).draw(selection));
  fitHeatMap();
  fill(byId("announcement"), `${VIEWS.get(view).title}, ${counted(selection.tests, "test")}`);
  // A link far down one view leads to the top of the next.
  if (byId("view").dataset.name !== view && byId("toolbar").getBoundingClientRect().top < 0) {
    byId("toolbar").scrollIntoView();
  }
  byId("view").dataset.name = view;
}

fill(byId("origin"), origin());
addEventListener("resize", fitHeatMap);
watchSearch();
watchState(() => keepingPlace(draw, byId("view")));
