// The embedded snapshot, with its numbers turned back into references. html_data.py writes it.

const DATA = JSON.parse(document.getElementById("data").textContent);

const VALUES = [];
const DIMENSIONS = DATA.dimensions.map(({ name, label, open, values }) => {
  const dimension = { name, label, open };
  dimension.values = values.map(([name, description], rank) => ({
    id: VALUES.length + rank,
    dimension,
    name,
    description,
  }));
  for (const value of dimension.values) VALUES.push(value);
  return dimension;
});
const CLOSED = DIMENSIONS.filter((dimension) => !dimension.open);
// The dimensions that a view starts with, rather not open ones.
const FIRST_TWO = [...new Set([...CLOSED, ...DIMENSIONS])].slice(0, 2);

// A rule, a claim and a cell are each an array of values in the taxonomy's order.
const valuesAt = (ids) => ids.map((id) => VALUES[id]);
const RULES = DATA.invalid.map(valuesAt);
const CLAIMS = DATA.claims.map(valuesAt);
const valuesIn = (claim, dimension) => claim.filter((value) => value.dimension === dimension);

const FILES = DATA.files.map(([path, url]) => ({ path, url }));
const CASES = DATA.cases.map(([test, suffix, claim, status, exact, classified, file, line]) => ({
  test,
  id: DATA.tests[test] + suffix,
  claim: CLAIMS[claim],
  status,
  outcome: status === "active" || status === "passed" ? "covered" : status,
  exact: Boolean(exact),
  classified: Boolean(classified),
  file: FILES[file],
  line,
}));
const FINDINGS = DATA.findings.map(([code, message, file, line, column]) => ({
  code,
  message,
  file: FILES[file],
  line,
  column,
}));
// The unclassified tests whose id mentions a value.
const MENTIONS = new Map(DATA.mentions.map(([value, tests]) => [VALUES[value], tests]));

/** A case's id without its file. */
function shortName({ id, file }) {
  return id.startsWith(`${file.path}::`) ? id.slice(file.path.length + 2) : id;
}
