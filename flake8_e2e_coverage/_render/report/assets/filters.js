// Search and filters. Values narrow the page as --where does: any of those in a dimension, in every dimension.

// A menu is no way to choose among more. Search and the bars reach the rest.
const MOST_OPTIONS = 1000;
const KINDS = new Map([
  ["classified", (each) => each.classified],
  ["unclassified", (each) => !each.classified],
  ["inexact", (each) => !each.exact],
  ...["active", "passed", "failed", "skipped"].map((status) => [status, (each) => each.status === status]),
]);

const filterKey = (dimension) => `dim.${dimension.name}`;
const FILTER_KEYS = ["q", "only", ...DIMENSIONS.map(filterKey)];
const searchText = () => state.get("q") ?? "";
const chosenKind = () => chosen("only", ["", ...KINDS.keys()]);

function chosenValues(dimension) {
  const names = new Set(state.getAll(filterKey(dimension)));
  return names.size ? dimension.values.filter((value) => names.has(value.name)) : [];
}

/** Return what tells whether a text has every word of the search. */
function searcher() {
  const words = searchText().toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}

/** The cases that pass every filter, or every one but that on the `ignored` dimension. */
function filteredCases(ignored) {
  let cases = chosenKind() ? CASES.filter(KINDS.get(chosenKind())) : CASES;
  for (const dimension of DIMENSIONS) {
    const wanted = new Set(dimension === ignored ? [] : chosenValues(dimension));
    if (wanted.size) cases = cases.filter((each) => each.claim.some((value) => wanted.has(value)));
  }
  if (!searchText()) return cases;
  const matches = searcher();
  return cases.filter((each) => matches((each.text ??= `${each.id} ${each.file.path} ${cellText(each.claim)}`)));
}

let remembered = {};

/** Most clicks leave the filters alone, and need no recount. */
function currentSelection() {
  const filters = JSON.stringify(FILTER_KEYS.map((key) => state.getAll(key)));
  if (remembered.filters !== filters) remembered = { filters, selection: new Selection(filteredCases()) };
  return remembered.selection;
}

/** The change that adds a value to the filters, or takes it out. */
function toggling(value) {
  const others = chosenValues(value.dimension).filter((other) => other !== value);
  const values = isChosen(value) ? others : [...others, value];
  return { [filterKey(value.dimension)]: values.map(({ name }) => name) };
}

const isChosen = (value) => state.getAll(filterKey(value.dimension)).includes(value.name);

/** The change that shows the tests of a cell. */
function testsOf(cell) {
  return { view: "tests", ...Object.fromEntries(cell.map((value) => [filterKey(value.dimension), value.name])) };
}

/** `where` tells it from the same value's other buttons. */
function valueButton(value, where) {
  const attributes = { key: `${where} ${value.id}`, title: value.description || null, "aria-pressed": isChosen(value) };
  return button("button.value", toggling(value), attributes, value.name);
}

function dimensionMenu(dimension) {
  const key = filterKey(dimension);
  const current = chosenValues(dimension).map(({ name }) => name);
  const listed = dimension.values.filter((value, rank) => rank < MOST_OPTIONS || isChosen(value));
  const options = [["", "All"], ...listed.map(({ name }) => [name, name])];
  // No value has a line break, so these two stand for none, and choosing them changes nothing.
  if (current.length > 1) options.splice(1, 0, [current.join("\n"), current.join(" or ")]);
  if (listed.length < dimension.values.length) options.push(["\n", "Search for the rest"]);
  const changesFor = (name) => ({ [key]: name.includes("\n") ? current : name || null });
  return select(key, dimension.label, options, current.join("\n"), changesFor);
}

function kindMenu() {
  const kinds = [...KINDS.keys()].filter((kind) => kind === chosenKind() || CASES.some(KINDS.get(kind)));
  const options = [["", "All"], ...kinds.map((kind) => [kind, kind])];
  return select("only", "Kind of test", options, chosenKind(), (kind) => ({ only: kind || null }));
}

function activeFilters(selection) {
  const chip = (text, changes) =>
    button("button.chip", changes, { key: `chip ${text}`, "aria-label": `Remove ${text}` }, text);
  const chips = [
    searchText() && chip(`“${searchText()}”`, { q: null }),
    chosenKind() && chip(chosenKind(), { only: null }),
    ...DIMENSIONS.flatMap(chosenValues).map((value) => chip(cellText([value]), toggling(value))),
  ].filter(Boolean);
  if (!chips.length) return null;
  const nothing = Object.fromEntries(FILTER_KEYS.map((key) => [key, null]));
  const lead = h("span", {}, `Counting ${number(selection.tests)} of ${counted(DATA.tests.length, "test")}:`);
  return h("div.chips", {}, lead, chips, button("button.plain", nothing, { key: "clear" }, "Clear all"));
}

function drawFilters(selection) {
  const open = state.has("filters");
  const attributes = { key: "opener", "aria-expanded": open, "aria-controls": "filters" };
  fill(byId("opener"), button("button", { filters: open ? null : "open" }, attributes, "Filters"));
  const menus = open && h("div.menus", {}, kindMenu(), DIMENSIONS.map(dimensionMenu));
  fill(byId("filters"), menus, activeFilters(selection));
  if (byId("search").value !== searchText()) byId("search").value = searchText();
}

function watchSearch() {
  const box = byId("search");
  let timer;
  box.addEventListener("input", () => {
    // Keys that arrive while the page is drawn share the next drawing. A whole search is one step back.
    clearTimeout(timer);
    timer = setTimeout(() => go({ q: box.value || null }, { replace: Boolean(box.value && searchText()) }), 100);
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("#search, select")) return;
    event.preventDefault();
    box.focus();
  });
}
