// The table of tests, with a row for each distinct claim of each.

const INEXACT = "Some of its marks cannot be read without running code, so it may claim more or less than this.";

const SORTS = new Map([
  ["file", (each) => each.file.path],
  ["test", (each) => shortName(each).toLowerCase()],
  ["status", (each) => `${each.status} ${each.exact} ${each.classified}`],
  ...DIMENSIONS.map((dimension) => [filterKey(dimension), (each) => valuesIn(each.claim, dimension)[0]?.id]),
]);

function currentSort() {
  return { by: chosen("sort", [...SORTS.keys()]), sign: state.has("descending") ? -1 : 1 };
}

/** Rows with nothing in the column come last either way. */
function sortedCases(cases) {
  const { by, sign } = currentSort();
  const keys = cases.map(SORTS.get(by));
  const compare = (one, other) => {
    const [a, b] = [keys[one], keys[other]];
    if (a === b) return sign * (one - other);
    return a === undefined ? 1 : b === undefined ? -1 : a < b ? -sign : sign;
  };
  return [...cases.keys()].sort(compare).map((index) => cases[index]);
}

/** A column that can be sorted in one or more ways, each a sort's name and its text. */
function sortHeader(...ways) {
  const { by, sign } = currentSort();
  const direction = sign > 0 ? "ascending" : "descending";
  const buttons = ways.map(([sort, text]) => {
    const changes = { sort, descending: sort === by && sign > 0 ? "1" : null };
    return button(sort === by ? `button.sort.${direction}` : "button.sort", changes, { key: `sort ${sort}` }, text);
  });
  return h("th", { "aria-sort": ways.some(([sort]) => sort === by) ? direction : null }, buttons);
}

function caseRow(each, index, dimensions) {
  const flags = [
    h(`span.flag.${each.status}`, {}, each.status),
    !each.classified && h("span.flag.unclassified", {}, "unclassified"),
    !each.exact && h("span.flag.inexact", { title: INEXACT }, "inexact"),
  ];
  const values = dimensions.map((dimension) => valuesIn(each.claim, dimension).map((v) => valueButton(v, index)));
  return [h("div.test", {}, h("b", {}, wrappable(shortName(each))), place(each)), flags, ...values];
}

function caseTable(name, title, cases, whenEmpty) {
  if (!cases.length) return card(name, title, null, notice(whenEmpty));
  const sorted = sortedCases(cases);
  const { items, controls } = pageOf(name, sorted, ROWS_A_PAGE, "rows");
  const dimensions = DIMENSIONS.filter((d) => cases.some(({ claim }) => claim.some((value) => value.dimension === d)));
  const headers = [
    sortHeader(["test", "Test"], ["file", "File"]),
    sortHeader(["status", "Status"]),
    ...dimensions.map((dimension) => sortHeader([filterKey(dimension), dimension.label])),
  ];
  const tests = countTests(cases);
  const lead = summary(
    counted(tests, "test function"),
    tests < cases.length ? ` in ${counted(cases.length, "row")}, one for each distinct claim.` : ".",
    cases.some((each) => !each.exact) && " An inexact test has marks that cannot be read without running code.",
  );
  const save = h("button", { type: "button", key: "csv", click: () => saveCsv(name, sorted) }, "Export CSV");
  const rows = items.map((each, index) => caseRow(each, index, dimensions));
  return card(name, title, save, lead, table(name, headers, rows, controls));
}

const noTests = () => (CASES.length ? "No test matches the filters." : "No test was found.");

function testsView({ cases }) {
  return caseTable("tests", "Tests", cases, noTests());
}

function unclassifiedView({ cases }) {
  const whenEmpty = cases.length ? "Every test here is classified." : noTests();
  return caseTable("unclassified", "Unclassified tests", unclassified(cases), whenEmpty);
}
