// The embedded snapshot, with its numbers turned back into references. page.py writes it.

const DATA = JSON.parse(document.getElementById("data").textContent);

const VALUES = [];
const DIMENSIONS = DATA.dimensions.map(({ name, label, open, counted, paired, single, values }) => {
  // The totals are about the `counted` dimensions. In a `paired` one, two values make a cell. In a `single` one, a test
  // that has one value can have no other.
  const dimension = { name, label, open, counted, paired, single, values: [] };
  for (const [name, description] of values) {
    const value = { id: VALUES.length, dimension, name, description };
    dimension.values.push(value);
    VALUES.push(value);
  }
  return dimension;
});
const CLOSED = DIMENSIONS.filter((dimension) => dimension.counted);
// The dimensions that a view starts with, rather not open ones.
const FIRST_TWO = [...new Set([...CLOSED, ...DIMENSIONS])].slice(0, 2);
const dimensionNamed = (name) => DIMENSIONS.find((dimension) => dimension.name === name);

// A rule, a claim and a cell are each an array of values in the taxonomy's order.
const valuesAt = (ids) => ids.map((id) => VALUES[id]);
const valuesIn = (claim, dimension) => claim.filter((value) => value.dimension === dimension);
const cellOf = (...values) => [...new Set(values)].sort((one, other) => one.id - other.id);
const namesOf = (values) => values.map(({ name }) => name);
const holds = (claim, cell) => cell.every((value) => claim.includes(value));

const RULES = DATA.invalid.map(valuesAt);
const CLAIMS = DATA.claims.map(valuesAt);
// The values that a test's code can show.
const WITH_CLUES = new Set(valuesAt(DATA.withClues));
const ACCEPTED_GAPS = DATA.accepted.map(([ids, reason]) => ({ cell: valuesAt(ids), reason }));
const FILES = DATA.files.map(([path, url]) => ({ path, url }));

function readEvidence([value, clue, text, file, line]) {
  return { value: VALUES[value], clue, text, file: FILES[file], line };
}

function readCase([test, suffix, claim, status, exact, classified, file, line, details]) {
  const { alsoFailed = false, reason = "", inferred = [], defaults = [], evidence = [], data } = details;
  const { unrun = [], unsure = [], possibleJobs = [], implied = [], weakness, note = "", remarks = [] } = details;
  return {
    test,
    id: DATA.tests[test] + suffix,
    claim: CLAIMS[claim],
    status,
    covers: status === "active" || status === "passed",
    // A case that passed for one parameter or run and failed for another both covers and has failed.
    failed: status === "failed" || alsoFailed,
    // Where a job is required, a case that no job runs has this status too.
    skipped: status === "skipped" && !unrun.length,
    exact: Boolean(exact),
    reason,
    classified: Boolean(classified),
    // Its parameters that no job runs, and the ids of those that no job is sure to. An empty suffix stands for all.
    unrun: unrun.map(([suffix, nearest]) => ({ id: DATA.tests[test] + suffix, suffix, nearest })),
    unsure: unsure.map((suffix) => DATA.tests[test] + suffix),
    possibleJobs: valuesAt(possibleJobs),
    // Its parameters that are muted or manual, or that ran in no report, each with the reason.
    remarks: remarks.map(([kind, suffix, reason]) => ({ kind, id: DATA.tests[test] + suffix, suffix, reason })),
    // Where a job is required and none guards it, whether it is "weak" or "doubtful".
    weakness: weakness && { kind: weakness[0], reason: weakness[1] },
    // A report's reason for its skip.
    note,
    // The values that IMPLIES adds, each with its key and whether the written values alone imply it.
    implied: implied.map(([value, rule, isWritten]) => ({ value: VALUES[value], rule, isWritten })),
    // The dimensions that it did not write.
    inferred: inferred.map(dimensionNamed),
    defaults: defaults.map(dimensionNamed),
    // The values that its code shows.
    evidence: evidence.map(readEvidence),
    // Where it is written, if that is a data file.
    data: data && { file: FILES[data[0]], line: data[1] },
    file: FILES[file],
    line,
  };
}

const CASES = DATA.cases.map(readCase);
const TESTS = new Set(CASES.map((each) => each.test));
// Unclassified cases, as they would be if they also claimed what their code shows. --where may have left them out.
const LEADS = DATA.leads.map(readCase);
const FINDINGS = DATA.findings.map(([code, message, file, line, column]) => ({
  code,
  message,
  file: FILES[file],
  line,
  column,
}));
const JOBS = DATA.jobs.map(({ value, commands, triggers, deadArguments }) => ({
  value: VALUES[value],
  triggers,
  // One from CI_JOBS has no file.
  commands: commands.map(([text, doubt, file, line]) => ({ text, doubt, file: FILES[file], line })),
  deadArguments,
}));
const isJob = (value) => value.dimension === JOBS[0]?.value.dimension;
const IDLE_JOBS = valuesAt(DATA.idleJobs);
// Bazel targets that are no tests. They cover nothing, but their tags count as used.
const OTHER_TARGETS = DATA.otherTargets.map(([claim, tags]) => ({ claim: valuesAt(claim), tags: valuesAt(tags) }));
// The tests whose id mentions a value, of those that are unclassified or leave something to inference.
const MENTIONS = new Map(DATA.mentions.map(([value, tests]) => [VALUES[value], new Set(tests)]));

const implication = (each, value) => each.implied.find((implied) => implied.value === value);

/** How a case came by one of its values. */
function originOf(each, value) {
  if (implication(each, value)) return "implied";
  if (each.inferred.includes(value.dimension)) return "inferred";
  if (each.defaults.includes(value.dimension)) return "default";
  return "written";
}

/** Whether a case writes a value, or what implies it. */
const isWritten = (each, value) => implication(each, value)?.isWritten ?? originOf(each, value) === "written";
const hasUnwritten = (each) => each.claim.some((value) => !isWritten(each, value));
const HAS_UNWRITTEN = CASES.some(hasUnwritten);

/** A case's id without its file. */
function shortName({ id, file }) {
  if (id.startsWith(`${file.path}::`)) return id.slice(file.path.length + 2);
  return id;
}
