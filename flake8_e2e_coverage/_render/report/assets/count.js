// Counting test functions, as the commands list, matrix and gaps do.

// A claim with several values covers their cross product, so a few claims can stand for very many cells.
const MOST_STEPS = 10 * DATA.limit;

/** The tests that claim a cell, by outcome. One test can be under several. */
class Count {
  covered = 0;
  // Those of the covering tests that write all the cell's values.
  written = 0;
  failed = 0;
  skipped = 0;
  // Those that would cover it if a job ran them.
  unrun = 0;
  // If no job guards any of the covering tests, the weakness of the best.
  weakness;
  #last = {};

  constructor(cell) {
    this.cell = cell;
  }

  add(each) {
    if (each.failed) this.#tally("failed", each);
    if (each.status === "skipped") this.#tally(each.skipped ? "skipped" : "unrun", each);
    if (!each.covers) return;
    this.#tally("covered", each);
    if (this.cell.every((value) => isWritten(each, value))) this.#tally("written", each);
    const isBetter = this.weakness && each.weakness?.kind !== "doubtful";
    if (!this.example || isBetter) this.weakness = each.weakness;
    this.example ??= each;
  }

  /** A test's cases come side by side, so only a change of test counts. */
  #tally(outcome, { test }) {
    if (this.#last[outcome] !== test) this[outcome] += 1;
    this.#last[outcome] = test;
  }

  get state() {
    if (!isValid(this.cell)) return "invalid";
    if (this.covered) return "covered";
    if (this.failed) return "failed";
    if (this.unrun) return "unrun";
    if (this.skipped) return "skipped";
    return "uncovered";
  }
}

const countTests = (cases) => new Set(cases.map((each) => each.test)).size;
const countDataCases = (cases) => countTests(cases.filter((each) => each.data));
// These are counted as the jobs command counts them: a whole test once, or else each parameter.
const countUnrun = (cases) => new Set(cases.flatMap((each) => each.unrun.map(({ id }) => id))).size;
const countUnsure = (cases) => new Set(cases.flatMap((each) => each.unsure)).size;
/** The remarks of one kind, each with its case. */
function remarksIn(cases, kind) {
  const all = cases.flatMap((each) => each.remarks.filter((one) => one.kind === kind).map((one) => ({ each, ...one })));
  return [...groupBy(all, ({ id }) => id).values()].map(([first]) => first);
}

const unclassified = (cases) => cases.filter((each) => !each.classified);

function largest(numbers) {
  return numbers.reduce((most, number) => Math.max(most, number), 1);
}

/** A Count for each value, by its id. */
function countValues(cases) {
  const counts = VALUES.map((value) => new Count([value]));
  for (const each of cases) for (const value of each.claim) counts[value.id].add(each);
  return counts;
}

function countCell(cell, cases) {
  const count = new Count(cell);
  for (const each of cases) if (holds(each.claim, cell)) count.add(each);
  return count;
}

function checkEffort(steps, cells) {
  if (steps > MOST_STEPS || cells > DATA.limit) {
    throw new TooMany("These tests claim too many cells to count here. Choose fewer dimensions, or add a filter.");
  }
}

/** The cells of a claim that take one value from each column. Two columns of one dimension give each pair once. */
function cellsOf(columns) {
  const extended = (head, column) => column.filter(({ id }) => id >= (head.at(-1)?.id ?? 0)).map((v) => [...head, v]);
  const cells = columns.reduce((heads, column) => heads.flatMap((head) => extended(head, column)), [[]]);
  return cells.map((cell) => cellOf(...cell));
}

/** A Count for each cell that some case claims, by its key. The dimensions are in order, and may be one twice. */
function countCells(dimensions, cases) {
  const counts = new Map();
  let steps = 0;
  for (const each of cases) {
    const columns = dimensions.map((dimension) => valuesIn(each.claim, dimension));
    const size = columns.reduce((product, column) => product * column.length, 1);
    if (!size) continue;
    checkEffort((steps += size), Math.max(size, counts.size));
    for (const cell of cellsOf(columns)) {
      const key = cellKey(cell);
      if (!counts.has(key)) counts.set(key, new Count(cell));
      counts.get(key).add(each);
    }
  }
  return counts;
}

const countAt = (counts, cell) => counts.get(cellKey(cell)) ?? new Count(cell);
const coveredOf = (counts) => [...counts.values()].filter((count) => count.state === "covered");
const pairKey = (one, other) => one.id * VALUES.length + other.id;
const pairAt = (key) => valuesAt([Math.floor(key / VALUES.length), key % VALUES.length]);
const pairsOf = (items) => items.flatMap((one, index) => items.slice(index + 1).map((other) => [one, other]));

/** The keys of the valid pairs that are covered, over the dimensions that the totals are about. */
function coveredPairs(cases) {
  const keys = new Set();
  let steps = 0;
  for (const claim of new Set(cases.filter((each) => each.covers).map((each) => each.claim))) {
    const values = claim.filter((value) => value.dimension.counted);
    for (const [index, other] of values.entries()) {
      for (let before = 0; values[before].dimension !== other.dimension; before++) {
        const key = pairKey(values[before], other);
        if (!keys.has(key) && isValid([values[before], other])) keys.add(key);
      }
      checkEffort((steps += index), keys.size);
    }
  }
  return keys;
}
