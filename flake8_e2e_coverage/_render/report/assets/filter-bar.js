// The controls that set the filters, and the chips that show them.

// A menu is no way to choose among more. Search and the bars reach the rest.
const MOST_OPTIONS = 1000;

/** `where` tells it from the same value's other buttons. */
function valueButton(value, where, attributes = {}) {
  const usual = { key: `${where} ${value.id}`, title: value.description || null, "aria-pressed": isChosen(value) };
  const selector = hasLongName(value) ? "button.value.long" : "button.value";
  return button(selector, toggling(value), { ...usual, ...attributes }, wrappable(value.name));
}

/** A menu chooses one name, but must also show several that were chosen elsewhere, joined by a word. */
function filterMenu(key, label, options, current, word) {
  // No name has a line break, so an option that has one stands for none, and choosing it changes nothing.
  const several = current.join("\n");
  const all = [["", "All"], ...options];
  if (current.length > 1) all.splice(1, 0, [several, current.join(` ${word} `)]);
  return select(key, label, all, several, (name) => {
    if (name.includes("\n")) return { [key]: current };
    return { [key]: name || null };
  });
}

function dimensionMenu(dimension) {
  const listed = dimension.values.filter((value, rank) => rank < MOST_OPTIONS || isChosen(value));
  const options = listed.map(({ name }) => [name, name]);
  if (listed.length < dimension.values.length) options.push(["\n", "Search for the rest"]);
  return filterMenu(filterKey(dimension), dimension.label, options, namesOf(chosenValues(dimension)), "or");
}

function kindMenu() {
  const kinds = [...KINDS.keys()].filter((kind) => chosenKinds().includes(kind) || CASES.some(KINDS.get(kind)));
  return filterMenu("only", "Kind of test", kinds.map((kind) => [kind, kind]), chosenKinds(), "and");
}

function writtenSwitch() {
  const change = (event) => go({ values: event.target.checked ? "written" : null });
  const box = h("input", { type: "checkbox", key: "written", checked: countsOnlyWritten(), change });
  return h("label.box", { title: "Leave out inferred and default values" }, box, "Written only");
}

function chip(text, changes) {
  return button("button.chip", changes, { key: `chip ${text}`, "aria-label": `Remove ${text}` }, wrappable(text));
}

function valueChips(dimension) {
  const chosenChip = (value) => chip(cellText([value]), toggling(value));
  const addedChip = (value) => chip(`and ${cellText([value])}`, removing(withKey(dimension), value.name));
  return [...chosenValues(dimension).map(chosenChip), ...addedValues(dimension).map(addedChip)];
}

function activeFilters(selection) {
  const chips = [
    searchText() && chip(`“${searchText()}”`, { q: null }),
    chosenTest() >= 0 && chip(state.get("test"), { test: null }),
    countsOnlyWritten() && chip("written values only", { values: null }),
    ...chosenKinds().map((kind) => chip(kind, removing("only", kind))),
    ...DIMENSIONS.flatMap(valueChips),
  ].filter(Boolean);
  if (!chips.length) return null;
  const lead = h("span", {}, `Counting ${number(selection.tests)} of ${counted(TESTS.size, "test")}:`);
  return h("div.chips", {}, lead, chips, button("button.plain", NO_FILTERS, { key: "clear" }, "Clear all"));
}

/** Says what "Written only" hides, since its zeros would pass for the suite's. */
function hiddenNotice({ hidden, whole, tests }) {
  if (!hidden.length) return null;
  const leftOut = countTests(whole) - tests;
  return h("p.notice.warning", { id: "hidden" }, [
    `“Written only” hides the inferred and default values of ${counted(countTests(hidden), "test")}. `,
    leftOut && `Not counted, since only those values match the filters: ${counted(leftOut, "test")}. `,
    button("button.plain", { values: null }, { key: "count all" }, "Count all values"),
  ]);
}

// This is no step in the history. Back would otherwise close the menus, and take the focus with them.
let menusAreOpen = false;

function drawFilters(selection) {
  const click = () => {
    menusAreOpen = !menusAreOpen;
    keepingPlace(() => drawFilters(selection), byId("view"));
  };
  const attributes = { key: "opener", "aria-expanded": menusAreOpen, "aria-controls": "filters", click };
  redraw(byId("opener"), HAS_UNWRITTEN && writtenSwitch(), button("button", {}, attributes, "Filters"));
  const menus = menusAreOpen && h("div.menus", {}, kindMenu(), DIMENSIONS.map(dimensionMenu));
  const hint = searchHint() && h("p.notice.warning", { id: "hint" }, searchHint());
  redraw(byId("filters"), menus, activeFilters(selection), hint, hiddenNotice(selection));
  drawSearch();
}
