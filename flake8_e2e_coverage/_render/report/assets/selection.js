// The cases that the filters leave, with the figures that several parts of the page need.

const WHERE_ASKS = valuesAt(DATA.whereAsks);
const WHERE_RULES_OUT = DATA.whereRulesOut.map(valuesAt);

/** The values that a test cannot have, if it has one of these. */
function rivalsOf(values) {
  const [{ dimension }] = values;
  return dimension.single ? dimension.values.filter((value) => !values.includes(value)) : [];
}

class Selection {
  #filters;
  #rules;
  #candidates;
  #inferring;
  #leads;
  #pairs;

  /** The values that are chosen in the `ignored` dimension do not count as a filter. */
  constructor(ignored) {
    this.#filters = valueFilters(ignored);
    // No test of a cell that holds one of these could pass the filters, as none of dense passes arch=moe.
    const ruledOut = [...WHERE_RULES_OUT, ...this.#filters.flatMap(rivalsOf).map((value) => [value])];
    this.rulesOut = ruleFinder(ruledOut);
    this.#rules = [...RULES, ...ruledOut];
    const scope = inScope(countedCases());
    this.cases = scope.filter((each) => this.#passes(each.claim));
    this.tests = countTests(this.cases);
    this.isNarrowed = DATA.where.length > 0 || this.#filters.length > 0 || scope.length < CASES.length;
    this.unclassified = countTests(unclassified(this.cases));
    this.values = countValues(this.cases);
    this.tagsOnOtherTargets = new Set(OTHER_TARGETS.filter(({ claim }) => this.#passes(claim)).flatMap((t) => t.tags));
    // The counts that "values covered" is about.
    this.listed = this.values.filter((count) => count.cell[0].dimension.counted && this.isPossible(count));
    this.unused = this.listed.filter((count) => !this.isUsed(count));
    // The values that the reader asks about.
    this.asked = new Set([...WHERE_ASKS, ...this.#filters.flat()]);
    // A filter on values hides the tests that have no label yet, and yet they may be the ones that it is after.
    const possible = scope.filter((each) => this.#mayPass(each));
    this.#candidates = unclassified(possible);
    this.candidateTests = countTests(this.#candidates) + DATA.whereUndecided;
    this.#leads = inScope(LEADS).filter((each) => this.#passes(each.claim));
    const inferring = (dimension) => countTests(possible.filter((each) => each.inferred.includes(dimension)));
    this.#inferring = new Map(DIMENSIONS.map((dimension) => [dimension, inferring(dimension)]));
    // The cases that the filters would leave, were it not for "Written only". They have all their values.
    this.whole = countsOnlyWritten() ? inScope(CASES).filter((each) => this.#passes(each.claim)) : this.cases;
    this.hidden = countsOnlyWritten() ? this.whole.filter(hasUnwritten) : [];
  }

  #passes(claim) {
    return this.#filters.every((values) => claim.some((value) => values.includes(value)));
  }

  /** Whether, for each filter, a case has a wanted value, shows one, or says nothing in that dimension. */
  #mayPass({ claim, evidence }) {
    return this.#filters.every((values) => {
      if (!valuesIn(claim, values[0].dimension).length) return true;
      return claim.some((value) => values.includes(value)) || evidence.some(({ value }) => values.includes(value));
    });
  }

  /** The cases that the filters leave, whatever the words of the search. */
  get unsearched() {
    return inScope(countedCases(), []).filter((each) => this.#passes(each.claim));
  }

  /** How many unclassified tests may cover a cell. A label does not put a test in a job. */
  candidatesFor(cell) {
    const jobs = cell.filter(isJob);
    if (!jobs.length) return this.candidateTests;
    return countTests(this.#candidates.filter((each) => holds([...each.claim, ...each.possibleJobs], jobs)));
  }

  get pairs() {
    return (this.#pairs ??= coveredPairs(this.cases));
  }

  /** Whether a cell is in a total. One that the filters rule out is no gap, so it is not. */
  isPossible({ cell, covered }) {
    return isValid(cell) && (covered > 0 || !this.rulesOut(cell));
  }

  isUsed({ cell: [value], covered }) {
    return covered > 0 || (this.tagsOnOtherTargets.has(value) && !this.rulesOut([value]));
  }

  /** The cells that are valid, and that the filters leave room to cover. */
  space(dimensions) {
    return new Space(dimensions, this.cases, this.#rules);
  }

  /** The total over some dimensions, or one with itself. A test with too many values can cover what is ruled out. */
  possibleCells(dimensions, covered) {
    const [first, second] = dimensions;
    const size = first === second ? sizeWithItself(first, this.cases, this.#rules) : this.space(dimensions).size();
    return BigInt(size) + BigInt(covered.filter(this.rulesOut).length);
  }

  get possiblePairs() {
    const size = pairsOf(CLOSED).reduce((sum, pair) => sum + Number(this.space(pair).size()), 0);
    return size + [...this.pairs].map(pairAt).filter(this.rulesOut).length;
  }

  isMissing(pair) {
    return !this.pairs.has(pairKey(...pair)) && isValid(pair) && !this.rulesOut(pair);
  }

  /** Whether INVALID_COMBOS forbids a cell together with a filter's values. */
  forbids(cell) {
    return this.#filters.some((values) => values.every((value) => isInvalid([...cell, value])));
  }

  /** How many tests leave a value to inference in vain, because the taxonomy has no clue for it. */
  testsBlindTo(value) {
    if (WITH_CLUES.has(value)) return 0;
    return this.#inferring.get(value.dimension);
  }

  /** The unclassified cases whose code suggests that they cover a cell. */
  leadsFor(cell) {
    return this.#leads.filter((each) => holds(each.claim, cell));
  }

  /** The cases that would cover a cell, with the values that "Written only" hides. */
  hiddenFor(cell) {
    return this.hidden.filter((each) => each.covers && holds(each.claim, cell));
  }
}

let remembered = {};

/** Most clicks leave the filters alone, and need no recount. */
function currentSelection() {
  const filters = JSON.stringify(FILTER_KEYS.map((key) => state.getAll(key)));
  if (remembered.filters !== filters) remembered = { filters, selection: new Selection() };
  return remembered.selection;
}

/** Words to add to a statement that is not about the whole suite. */
function among({ isNarrowed, tests }) {
  if (!isNarrowed) return "";
  if (tests === 0) return ", with no test that matches";
  if (tests === 1) return " in the 1 test that matches";
  return ` among these ${number(tests)} tests`;
}

function coveredText(part, all, selection) {
  if (!all) return "There is no cell to cover.";
  return `${outOf(part, all)} cells are covered (${percent(part, all)})${among(selection)}.`;
}
