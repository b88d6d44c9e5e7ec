// What the filters in the URL mean, and the changes that set them. A test must pass them all.
//
//   dim.arch=moe&dim.arch=dense   it has one of these values, as with --where
//   with.feature=lora             it has this value too
//   only=failed                   it is of this kind
//   test=ID                       it is this test function
//   q=WORDS                       it matches the search
//   values=written                only the values that it writes count

const JOB_REMARKS = ["muted", "manual"];
const RUN_REMARKS = ["in no report", "skipped everywhere", "perhaps not run"];
const KINDS = new Map([
  ["classified", (each) => each.classified],
  ["unclassified", (each) => !each.classified],
  ["inexact", (each) => !each.exact],
  ["active", (each) => each.status === "active"],
  ["passed", (each) => each.status === "passed"],
  ["failed", (each) => each.failed],
  ["skipped", (each) => each.skipped],
  ["in no job", (each) => each.unrun.length > 0],
  ["perhaps in no job", (each) => each.unsure.length > 0],
  ...[...JOB_REMARKS, ...RUN_REMARKS].map((kind) => [kind, (each) => each.remarks.some((one) => one.kind === kind)]),
]);

const filterKey = (dimension) => `dim.${dimension.name}`;
const withKey = (dimension) => `with.${dimension.name}`;
const FILTER_KEYS = ["q", "only", "test", "values", ...DIMENSIONS.map(filterKey), ...DIMENSIONS.map(withKey)];
const NO_FILTERS = Object.fromEntries(FILTER_KEYS.map((key) => [key, null]));

const chosenKinds = () => [...KINDS.keys()].filter((kind) => state.getAll("only").includes(kind));
const chosenValues = (dimension) => valuesNamedBy(filterKey(dimension), dimension);
const addedValues = (dimension) => valuesNamedBy(withKey(dimension), dimension);
const isChosen = (value) => state.getAll(filterKey(value.dimension)).includes(value.name);
const countsOnlyWritten = () => state.get("values") === "written";
// Its number, or -1.
const chosenTest = () => DATA.tests.indexOf(state.get("test"));

function valuesNamedBy(key, dimension) {
  const names = new Set(state.getAll(key));
  if (!names.size) return [];
  return dimension.values.filter((value) => names.has(value.name));
}

/** The filters on values. Each is an array, of which a test needs one. The `ignored` dimension's choice is left out. */
function valueFilters(ignored) {
  const choices = DIMENSIONS.filter((dimension) => dimension !== ignored).map(chosenValues);
  const added = DIMENSIONS.flatMap(addedValues).map((value) => [value]);
  return [...choices.filter((values) => values.length), ...added, ...searchedValues()];
}

function withWrittenClaim(each) {
  if (!hasUnwritten(each)) return each;
  return { ...each, claim: each.claim.filter((value) => isWritten(each, value)) };
}

function countedCases() {
  if (countsOnlyWritten()) return CASES.map(withWrittenClaim);
  return CASES;
}

/** Those of the cases that pass every filter but those on values. */
function inScope(cases, words = searchWords()) {
  for (const kind of chosenKinds()) cases = cases.filter(KINDS.get(kind));
  const test = chosenTest();
  if (test >= 0) cases = cases.filter((each) => each.test === test);
  if (words.length) cases = cases.filter((each) => matchesSearch(each, words));
  return cases;
}

/** The change that takes one text out of a setting. */
const removing = (key, text) => ({ [key]: state.getAll(key).filter((other) => other !== text) });

/** The change that adds a value to those chosen in its dimension, or takes it out. */
function toggling(value) {
  const key = filterKey(value.dimension);
  if (isChosen(value)) return removing(key, value.name);
  return { [key]: [...namesOf(chosenValues(value.dimension)), value.name] };
}

/** The change that shows the tests of a cell. It only narrows, so these are the tests that the cell counts. */
function testsOf(cell) {
  const changes = { view: "tests" };
  for (const [dimension, values] of groupBy(cell, (value) => value.dimension)) {
    const first = chosenValues(dimension).length ? values.find(isChosen) : values[0];
    if (first) changes[filterKey(dimension)] = first.name;
    const others = values.filter((value) => value !== first);
    changes[withKey(dimension)] = namesOf(cellOf(...addedValues(dimension), ...others));
  }
  return changes;
}

const testsOfKind = (kind) => ({ view: "tests", only: [...new Set([...chosenKinds(), kind])] });
const testAlone = (each) => ({ ...NO_FILTERS, view: "tests", test: DATA.tests[each.test] });
