// The heat map of two dimensions: the matrix command's table.

const MOST_HEAT_ROWS = 50;
const MOST_HEAT_COLUMNS = 40;
const SCREEN_OF_ROWS = 16;
const MOST_LEVEL_HEADERS = 8;
const ARROWS = new Map([
  ["ArrowUp", [-1, 0]],
  ["ArrowDown", [1, 0]],
  ["ArrowLeft", [0, -1]],
  ["ArrowRight", [0, 1]],
]);

function heatDimensions() {
  const usual = [...FIRST_TWO].sort((one, other) => other.values.length - one.values.length);
  // The longer goes down the side, unless only along the top would it fit on a screen.
  if (usual[0].values.length > SCREEN_OF_ROWS && usual[0].values.length <= MOST_HEAT_COLUMNS) usual.reverse();
  const rows = dimensionNamed(state.get("rows")) ?? usual[0];
  const columns = [dimensionNamed(state.get("columns")), usual[1], usual[0]].find((each) => each && each !== rows);
  return [rows, columns];
}

function heatControls(rows, columns) {
  const options = DIMENSIONS.map(({ name, label }) => [name, label]);
  const swapped = { rows: columns.name, columns: rows.name };
  const setting = (key) => (name) =>
    name === swapped[key] ? swapped : { rows: rows.name, columns: columns.name, [key]: name };
  return [
    select("rows", "Rows", options, rows.name, setting("rows")),
    select("columns", "Columns", options, columns.name, setting("columns")),
    button("button", swapped, { key: "swap", "aria-label": "Swap rows and columns" }, "⇄"),
  ];
}

/** The map is one stop for Tab. Arrows move within it. */
function moveInHeat(event) {
  if (!ARROWS.has(event.key) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [down, right] = ARROWS.get(event.key);
  const cell = event.target.closest("td");
  const row = event.currentTarget.rows[cell.parentElement.sectionRowIndex + down];
  const next = row?.cells[cell.cellIndex + right]?.querySelector("a");
  if (!next) return;
  event.target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

function heatTable(rows, columns, counts, most) {
  const header = ({ name, description }, scope) => h("th", { scope, title: description || name }, h("span", {}, name));
  const cell = (row, column) => {
    const count = countAt(counts, [row, column].sort((one, other) => one.id - other.id));
    const text = describe(count);
    const tabindex = row === rows[0] && column === columns[0] ? 0 : -1;
    const attributes = { key: `heat ${cellKey(count.cell)}`, title: text, "aria-label": text, tabindex };
    return h("td", {}, link("a", testsOf(count.cell), attributes, markOf(count, most)));
  };
  const head = h("thead", {}, h("tr", {}, h("td"), columns.map((column) => header(column, "col"))));
  const body = rows.map((row) => h("tr", {}, header(row, "row"), columns.map((column) => cell(row, column))));
  const selector = columns.length > MOST_LEVEL_HEADERS ? "table.heat.crowded" : "table.heat";
  return h("div.scroll", { key: "heat" }, h(selector, {}, head, h("tbody", { keydown: moveInHeat }, body)));
}

function heatLegend() {
  const entry = (sample, text) => h("li", {}, sample, text);
  const has = (status) => CASES.some(KINDS.get(status));
  return h("ul.legend", { "aria-label": "Legend" }, [
    entry(mark("covered", 2), "tests cover it"),
    entry(mark("uncovered"), "uncovered"),
    RULES.length && entry(mark("invalid"), "invalid"),
    has("skipped") && entry(mark("skipped"), "only skipped tests"),
    has("failed") && entry(mark("failed"), "failed, none passed"),
    has("failed") && entry(markOf({ state: "covered", covered: 2, failed: 1 }), "others failed"),
  ]);
}

function heatBody(dimensions, cases) {
  const space = new Space(dimensions, cases);
  const [rowAxis, columnAxis] = dimensions.map((dimension) => space.axes[space.dimensions.indexOf(dimension)]);
  if (!rowAxis.length || !columnAxis.length) return notice("One of these dimensions has no value to show.");
  const counts = countCells(space, cases);
  const covered = coveredOf(counts);
  const rows = pageOf("rows", rowAxis, MOST_HEAT_ROWS, "rows");
  const columns = pageOf("columns", columnAxis, MOST_HEAT_COLUMNS, "columns");
  return [
    summary(coveredText(covered.length, space.size()), " Choose one to see its tests."),
    rows.controls(),
    columns.controls(),
    heatTable(rows.items, columns.items, counts, largest(covered.map((count) => count.covered))),
    heatLegend(),
  ];
}

function heatMap({ cases }) {
  if (DIMENSIONS.length < 2) return null;
  const dimensions = heatDimensions();
  return card("heat", "Heat map", heatControls(...dimensions), unlessTooMany(() => heatBody(dimensions, cases)));
}
