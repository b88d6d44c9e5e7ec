// The pairs of values that nothing covers, ranked as the gaps command ranks them.

const TOP_GAPS = 6;

/**
 * Which pairs are worth listing, as the groups of values to pair up and each value's number of tests.
 *
 * Usually they are the pairs of values that the selected tests use. But the tests of lora use only what goes with
 * lora, so under a filter on values they are that value's pairs with all that the whole suite uses.
 */
function pairScope(selection) {
  const allowed = selection.listed.map(({ cell: [value] }) => value).filter((value) => !selection.excludes([value]));
  const asked = allowed.filter((value) => selection.asked.has(value));
  if (!asked.length) {
    const usageOf = (value) => selection.values[value.id].covered;
    return { asked, usageOf, values: allowed.filter(usageOf) };
  }
  const values = allowed.filter((value) => value.usage || asked.includes(value));
  return { asked, usageOf: (value) => value.usage, values };
}

/** The missing pairs, the most used first. */
function rankedPairs(selection, { asked, usageOf, values }) {
  const axes = pairsOf([...groupBy(values, (value) => value.dimension).values()]);
  const size = axes.reduce((sum, [ones, others]) => sum + ones.length * others.length, 0);
  if (size > DATA.limit) {
    const excess = `${number(size)} pairs of values in use are more than the ${number(DATA.limit)} that can be ranked.`;
    throw new TooMany(`${excess} Page through them in the explorer.`);
  }
  const missing = [];
  for (const [ones, others] of axes) {
    for (const one of ones) {
      for (const other of others) {
        if (asked.length && !asked.includes(one) && !asked.includes(other)) continue;
        const cell = [one, other];
        if (!selection.pairs.has(pairKey(one, other)) && isValid(cell) && !selection.excludes(cell)) missing.push(cell);
      }
    }
  }
  return missing.sort(([a, b], [c, d]) => usageOf(c) * usageOf(d) - usageOf(a) * usageOf(b));
}

function labelled(value) {
  return h("span.pair", {}, h("span", {}, `${value.dimension.name}=`), h("wbr"), wrappable(value.name));
}

/** A cell's name, which leads to its tests or its leads. */
function cellLink(cell) {
  return link("a.cell", testsOf(cell), { key: `gap of ${cellKey(cell)}` }, separated(cell.map(labelled), " "));
}

/** Says that a cell does have tests, if they failed or were skipped. */
function setbackNote(cell, { cases }) {
  const count = countCell(cell, cases);
  const kinds = ["failed", "skipped"].filter((kind) => count[kind]);
  const tests = kinds.map((kind) => counted(count[kind], `${kind} test`)).join(" and ");
  const inNoJob = countTests(cases.filter((each) => each.inNoJob && holds(each.claim, cell)));
  const jobs = inNoJob && ` (${number(inNoJob)} in no job)`;
  return tests && h(`p.setback.${count.state}`, {}, `Claimed only by ${tests}`, jobs);
}

function pairRow(cell, selection, { usageOf }) {
  const notes = [setbackNote(cell, selection), acceptedNote(cell), leadList(cell, selection)];
  return [[cellLink(cell), notes], h("span.usage", {}, cell.map(usageOf).map(number).join(" and "))];
}

/** As in "pair of values in use". */
function pairsWords({ asked }) {
  if (!asked.length) return "of values in use";
  return `with ${asked.map((value) => cellText([value])).join(" or ")}`;
}

function missingPairs(selection) {
  const scope = pairScope(selection);
  const ranked = rankedPairs(selection, scope);
  let rest = selection.unused.length && " Pairs with an unused value are all missing, and are not listed.";
  let usage = "Tests of each";
  if (scope.asked.length) {
    rest = " Values that no test of the suite covers are not listed here.";
    usage = "Tests in the suite";
  }
  if (!ranked.length) return notice(`No pair ${pairsWords(scope)} is missing${among(selection)}.`, rest);
  const lead = summary(`Missing${among(selection)}: ${counted(ranked.length, "pair")} ${pairsWords(scope)}.`, rest);
  const { items, controls } = pageOf("pairs", ranked, ROWS_A_PAGE, "pairs");
  const rows = items.map((cell) => pairRow(cell, selection, scope));
  return [lead, table("pairs", ["Pair, the most used first", usage], rows, controls)];
}

/** It leads to its cell in the heat map. */
function topGap(cell, selection, { usageOf }) {
  const lines = cell.map((value) => [labelled(value), h("span.usage", {}, counted(usageOf(value), "test"))]);
  const leads = countTests(selection.leadsFor(cell));
  const notes = [...setbacks(countCell(cell, selection.cases)), leads && counted(leads, "lead")];
  const note = [...notes, acceptedGapOf(cell) && "accepted"].filter(Boolean).join(", ");
  const attributes = { key: `gap ${cellKey(cell)}`, afterwards: showMarkedCell };
  return h("li", {}, link("a", marking(cell), attributes, lines, note && h("span.note", {}, note)));
}

function topGaps(selection) {
  const body = unlessTooMany(() => {
    const scope = pairScope(selection);
    const items = rankedPairs(selection, scope).slice(0, TOP_GAPS).map((cell) => topGap(cell, selection, scope));
    const lead = summary(`Pairs ${pairsWords(scope)} that nothing covers${among(selection)}.`);
    return items.length && [lead, h("ol.gaps", {}, items)];
  });
  return body && card("top-gaps", "Largest gaps", link("a", { view: "gaps" }, { key: "all gaps" }, "All gaps"), body);
}
