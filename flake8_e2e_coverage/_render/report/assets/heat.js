// The heat map of two dimensions, or of one with itself: the matrix command's table.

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
  const columns = dimensionNamed(state.get("columns"));
  if (columns && (columns !== rows || rows.paired)) return [rows, columns];
  return [rows, usual.findLast((each) => each !== rows) ?? rows];
}

function heatControls(rows, columns) {
  const showing = (rows, columns) => ({ rows, columns, row: null, column: null });
  // What the other menu has is switched off, so that the keyboard passes over it, unless it goes with itself.
  const options = (taken) => DIMENSIONS.map((each) => [each.name, each.label, each === taken && !each.paired]);
  return [
    select("rows", "Rows", options(columns), rows.name, (name) => showing(name, columns.name)),
    select("columns", "Columns", options(rows), columns.name, (name) => showing(rows.name, name)),
    button("button", showing(columns.name, rows.name), { key: "swap", "aria-label": "Swap rows and columns" }, "⇄"),
  ];
}

/** The change that brings a cell into the map, and marks it. */
function marking([row, column]) {
  const pageWith = (value, size) => String(1 + Math.floor(value.dimension.values.indexOf(value) / size));
  return {
    rows: row.dimension.name,
    columns: column.dimension.name,
    row: row.name,
    column: column.name,
    "page.rows": pageWith(row, MOST_HEAT_ROWS),
    "page.columns": pageWith(column, MOST_HEAT_COLUMNS),
  };
}

const markedCellIn = (element) => element.querySelector(".heat [aria-current=true]");

/** It stays on the screen, where a tall map's headers do not. */
function markedCellCaption(map) {
  const cell = markedCellIn(map);
  return cell && h("p.caption", {}, cell.title);
}

function showMarkedCell() {
  const cell = markedCellIn(document);
  cell?.focus({ preventScroll: true });
  cell?.scrollIntoView({ block: "nearest", inline: "nearest" });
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

function heatHeader({ name, description }, scope) {
  return h("th", { scope, title: description || name }, h("span", {}, wrappable(name)));
}

function heatTable(rows, columns, counts, selection) {
  const most = largest(coveredOf(counts).map((count) => count.covered));
  const cell = (row, column) => {
    const count = countAt(counts, cellOf(row, column));
    const text = describe(count, selection);
    const attributes = {
      key: `heat ${cellKey([row, column])}`,
      title: text,
      "aria-label": text,
      "aria-current": row.name === state.get("row") && column.name === state.get("column"),
      tabindex: row === rows[0] && column === columns[0] ? 0 : -1,
    };
    return h("td", {}, link("a", testsOf(count.cell), attributes, markOf(count, selection, most)));
  };
  const head = h("thead", {}, h("tr", {}, h("td"), columns.map((column) => heatHeader(column, "col"))));
  const body = rows.map((row) => h("tr", {}, heatHeader(row, "row"), columns.map((column) => cell(row, column))));
  return scrollBox("heat", h("table.heat", {}, head, h("tbody", { keydown: moveInHeat }, body)));
}

/** Give a map that does not fit the page's whole width, and then upright headers. */
function fitHeatMap() {
  const box = byKey("heat");
  if (!box) return;
  const [overview, { classList }] = [box.closest(".overview"), box.closest(".card")];
  const hasManyColumns = box.querySelectorAll("thead th").length > MOST_LEVEL_HEADERS;
  overview.classList.remove("wide");
  classList.remove("crowded");
  overview.classList.toggle("wide", hasManyColumns || overflows(box));
  classList.toggle("crowded", hasManyColumns || overflows(box));
}

function heatLegend(map) {
  const entry = (sample, text) => h("li", {}, sample, text);
  const shows = (name) => map.querySelector(`.mark.${name}`);
  return h("ul.legend", { "aria-label": "Legend" }, [
    entry(coveredMark({ covered: 2 }), "tests cover it"),
    shows("troubled") && entry(coveredMark({ covered: 2, failed: 1 }), "covered, but something failed"),
    shows("weak") && entry(coveredMark({ covered: 2, weakness: true }), "covered, but no job guards those tests"),
    shows("uncovered:not(.doubtful)") && entry(mark("uncovered"), "uncovered"),
    shows("doubtful") && entry(doubtfulMark(), "uncovered, as far as labels tell"),
    shows("lead") && entry(mark("lead"), "probably tested, but not labelled"),
    shows("excluded") && entry(excludedMark(), "ruled out by the filters, and not counted"),
    shows("hidden") && entry(hiddenMark(2), "tests cover it only by inferred or default values"),
    shows("invalid") && entry(mark("invalid"), "invalid"),
    shows("skipped") && entry(mark("skipped"), "only skipped tests"),
    shows("unrun") && entry(mark("unrun"), "only tests that no job runs"),
    shows("failed") && entry(mark("failed"), "failed, none passed"),
  ]);
}

function heatBody(dimensions, selection) {
  const [rowAxis, columnAxis] = dimensions.map((dimension) => axisOf(dimension, selection.cases));
  if (!rowAxis.length || !columnAxis.length) return notice("One of these dimensions has no value to show.");
  const inOrder = dimensions.toSorted((one, other) => DIMENSIONS.indexOf(one) - DIMENSIONS.indexOf(other));
  const counts = countCells(inOrder, selection.cases);
  const rows = pageOf("rows", rowAxis, MOST_HEAT_ROWS, "rows");
  const columns = pageOf("columns", columnAxis, MOST_HEAT_COLUMNS, "columns");
  const map = h("div", {}, heatTable(rows.items, columns.items, counts, selection));
  const covered = coveredOf(counts).map((count) => count.cell);
  const sentences = [
    coveredText(covered.length, selection.possibleCells(dimensions, covered), selection),
    dimensions[0] === dimensions[1] && "Each pair is shown twice and counted once; the diagonal has single values.",
    doubtText(selection),
    "Choose a cell to see its tests.",
  ];
  const lead = summary(separated(sentences, " "));
  return [lead, rows.controls(), columns.controls(), map, markedCellCaption(map), heatLegend(map)];
}

function heatMap(selection) {
  if (DIMENSIONS.length < 2 && !DIMENSIONS[0]?.paired) return null;
  const dimensions = heatDimensions();
  return card("heat", "Heat map", heatControls(...dimensions), unlessTooMany(() => heatBody(dimensions, selection)));
}
