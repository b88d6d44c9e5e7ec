// What nothing covers, ranked as the gaps command ranks it.

const TOP_GAPS = 6;
const MOST_MENTIONS = 20;

/** The missing pairs whose values are both in use, the most used first. Each is the Counts of its two values. */
function rankedPairs(selection) {
  const used = groupBy(selection.listed.filter((count) => count.covered), (count) => count.cell[0].dimension);
  const axes = pairsOf([...used.values()]);
  const size = axes.reduce((sum, [ones, others]) => sum + ones.length * others.length, 0);
  if (size > DATA.limit) {
    const excess = `${number(size)} pairs of values in use are more than the ${number(DATA.limit)} that can be ranked.`;
    throw new TooMany(`${excess} Add a filter, or page through them in the explorer.`);
  }
  const missing = [];
  for (const [ones, others] of axes) {
    for (const one of ones) {
      for (const other of others) {
        const cell = [one.cell[0], other.cell[0]];
        if (!selection.pairs.has(pairKey(...cell)) && isValid(cell)) missing.push([one, other]);
      }
    }
  }
  return missing.sort(([a, b], [c, d]) => c.covered * d.covered - a.covered * b.covered);
}

function labelled({ cell: [value] }) {
  return h("span.pair", {}, h("span", {}, `${value.dimension.name}=`), h("wbr"), value.name);
}

function mentions(value, shown) {
  const tests = (MENTIONS.get(value) ?? []).filter((test) => shown.has(test));
  if (!tests.length) return null;
  const names = tests.slice(0, MOST_MENTIONS).map((test) => h("li", {}, DATA.tests[test]));
  const rest = tests.length > MOST_MENTIONS && h("li", {}, `and ${number(tests.length - MOST_MENTIONS)} more`);
  const lead = h("summary", {}, `Mentioned by ${counted(tests.length, "unclassified test")}`);
  return h("details", {}, lead, h("ul", {}, names, rest));
}

function whyAccepted(cell) {
  const gap = DATA.accepted.find(([ids]) => valuesAt(ids).every((value) => cell.includes(value)));
  return gap && h("p", {}, `Accepted: ${gap[1]}`);
}

function unusedValues({ cases, listed, unused }) {
  if (!CLOSED.length) return notice("Every dimension is open, so no value can be missing.");
  if (!unused.length) return notice("Every value is covered.");
  const shown = new Set(cases.map((each) => each.test));
  const { items, controls } = pageOf("unused", unused, ROWS_A_PAGE, "values");
  const rows = items.map((count) => {
    const [value] = count.cell;
    const text = setbacks(count).join(", ");
    const claimed = text && link("a", testsOf(count.cell), { key: `unused ${value.id}` }, text);
    const description = value.description && h("p", {}, value.description);
    return [labelled(count), [description, whyAccepted(count.cell), claimed, mentions(value, shown)]];
  });
  const lead = summary(`${outOf(unused.length, listed.length)} values have no test that covers them.`);
  return [lead, table("unused", ["Value", "Notes"], rows, controls)];
}

function pairRow([one, other]) {
  const usage = h("span.usage", {}, `${number(one.covered)} and ${number(other.covered)}`);
  return [[labelled(one), " ", labelled(other), whyAccepted([...one.cell, ...other.cell])], usage];
}

function missingPairs(selection) {
  const ranked = rankedPairs(selection);
  if (!ranked.length) return notice("No pair of values in use is missing.");
  const { items, controls } = pageOf("pairs", ranked, ROWS_A_PAGE, "pairs");
  const others = selection.unused.length && " Every pair with an unused value is missing too.";
  const lead = summary(`${counted(ranked.length, "pair")} of values that are tested, but never together.`, others);
  return [lead, table("pairs", ["Pair, the most used first", "Tests of each"], items.map(pairRow), controls)];
}

/** It leads to the heat map that shows it. */
function topGap([one, other], index) {
  const changes = { rows: one.cell[0].dimension.name, columns: other.cell[0].dimension.name };
  const lines = [one, other].map((count) => [labelled(count), h("span.usage", {}, counted(count.covered, "test"))]);
  return h("li", {}, link("a", changes, { key: `gap ${index}` }, lines));
}

function topGaps(selection) {
  const body = unlessTooMany(() => {
    const items = rankedPairs(selection).slice(0, TOP_GAPS).map(topGap);
    return items.length && [summary("Values that are tested, but never together."), h("ol.gaps", {}, items)];
  });
  return body && card("top-gaps", "Largest gaps", link("a", { view: "gaps" }, { key: "all gaps" }, "All gaps"), body);
}

function gapsView(selection) {
  return h("div.halves", {}, [
    card("unused", "Unused values", null, unusedValues(selection)),
    CLOSED.length > 1 && card("pairs", "Missing pairs", null, unlessTooMany(() => missingPairs(selection))),
  ]);
}
