// For each dimension, how many tests cover each of its values.

const MOST_BARS = 40;

function bar(count, most) {
  const [value] = count.cell;
  const title = [describe(count), value.description].filter(Boolean).join("\n");
  const attributes = { key: `bar ${value.id}`, title, "aria-label": describe(count), "aria-pressed": isChosen(value) };
  const covered = count.state === "covered";
  return button(`button.bar${covered ? "" : ".empty"}`, toggling(value), attributes, [
    h("span.name", {}, value.name),
    meter(covered ? count.covered : 0, most),
    covered ? h("span.amount", {}, number(count.covered)) : markOf(count),
  ]);
}

function dimensionBars(dimension, selection, order) {
  // A dimension's own filter is left out, or choosing one bar would empty those beside it.
  const values = chosenValues(dimension).length ? countValues(filteredCases(dimension)) : selection.values;
  const counts = dimension.values
    .map((value) => values[value.id])
    .filter((count) => !dimension.open || count.state !== "uncovered" || isChosen(count.cell[0]));
  if (order === "tests") counts.sort((one, other) => other.covered - one.covered);
  const covered = coveredOf(counts);
  const valid = counts.filter((count) => count.state !== "invalid");
  const total = dimension.open ? `open, ${counted(counts.length, "value")}` : outOf(covered.length, valid.length);
  const most = largest(covered.map((count) => count.covered));
  const { items, controls } = pageOf(`bars.${dimension.name}`, counts, MOST_BARS, "values");
  const head = h("h3", {}, h("span", {}, dimension.label), h("small", {}, total));
  const bars = items.map((count) => bar(count, most));
  return h("div.bars", { role: "group", "aria-label": dimension.label }, head, controls(), bars);
}

function valueBars(selection) {
  const order = chosen("order", ["taxonomy", "tests"]);
  const menu = select("order", "Order", [["taxonomy", "As in the taxonomy"], ["tests", "Most tests first"]], order);
  const groups = h("div.columns", {}, DIMENSIONS.map((dimension) => dimensionBars(dimension, selection, order)));
  return card("values", "Tests for each value", menu, summary("Choose a value to filter the page."), groups);
}
