// For each dimension, how many tests cover each of its values.

const MOST_BARS = 40;
const BAR_ORDERS = [["taxonomy", "As in the taxonomy"], ["tests", "Most tests first"]];

/** The solid part is the tests that write the value. */
function valueMeter(count, most) {
  const element = meter(count.covered, most);
  element.style.setProperty("--solid", `${(100 * count.written) / (count.covered || 1)}%`);
  return element;
}

function bar(count, selection, most) {
  const [value] = count.cell;
  const text = describe(count, selection);
  const title = [text, value.description].filter(Boolean).join("\n");
  const attributes = { key: `bar ${value.id}`, title, "aria-label": text, "aria-pressed": isChosen(value) };
  const name = h("span.name", {}, wrappable(value.name));
  if (count.state !== "covered") {
    return button("button.bar.empty", toggling(value), attributes, name, meter(0, most), markOf(count, selection));
  }
  const amount = h("span.amount", {}, number(count.covered));
  amount.classList.toggle("troubled", count.failed > 0);
  amount.classList.toggle("weak", Boolean(count.weakness));
  return button("button.bar", toggling(value), attributes, name, valueMeter(count, most), amount);
}

function barsTotal(dimension, counts, selection) {
  if (dimension.open) return `open, ${counted(counts.length, "value")}`;
  const possible = counts.filter((count) => selection.isPossible(count));
  return outOf(possible.filter((count) => selection.isUsed(count)).length, possible.length);
}

function dimensionBars(dimension, selection, order) {
  // A dimension's own filter is left out, or choosing one bar would empty those beside it.
  if (chosenValues(dimension).length) selection = new Selection(dimension);
  const counts = dimension.values
    .map((value) => selection.values[value.id])
    .filter((count) => !dimension.open || count.state !== "uncovered" || isChosen(count.cell[0]));
  if (order === "tests") counts.sort((one, other) => other.covered - one.covered);
  const most = largest(coveredOf(counts).map((count) => count.covered));
  const { items, controls } = pageOf(`bars.${dimension.name}`, counts, MOST_BARS, "values");
  const head = h("h3", {}, h("span", {}, dimension.label), h("small", {}, barsTotal(dimension, counts, selection)));
  const bars = items.map((count) => bar(count, selection, most));
  const isWide = dimension.values.some(hasLongName);
  const attributes = { role: "group", "aria-label": dimension.label };
  return h(isWide ? "div.bars.long" : "div.bars", attributes, head, controls(), bars);
}

function valueBars(selection) {
  const order = chosen("order", ["taxonomy", "tests"]);
  const menu = select("order", "Order", BAR_ORDERS, order);
  const pale = HAS_UNWRITTEN && !countsOnlyWritten() && " The pale part of a bar is inferred or a default.";
  const groups = h("div.columns", {}, DIMENSIONS.map((dimension) => dimensionBars(dimension, selection, order)));
  return card("values", "Tests for each value", menu, summary("Choose a value to filter the page.", pale), groups);
}
