// The cases that the filters leave, with the figures that several parts of the page need.

const WHERE_ASKS = valuesAt(DATA.whereAsks);
const WHERE_EXCLUDES = new Set(valuesAt(DATA.whereExcludes));

class Selection {
  #filters;
  #inferring;
  #leads;
  #pairs;

  /** The values that are chosen in the `ignored` dimension do not count as a filter. */
  constructor(ignored) {
    this.#filters = valueFilters(ignored);
    const scope = inScope(countedCases());
    this.cases = scope.filter((each) => this.#passes(each.claim));
    this.tests = countTests(this.cases);
    this.isNarrowed = DATA.where.length > 0 || this.#filters.length > 0 || scope.length < CASES.length;
    this.unclassified = countTests(unclassified(this.cases));
    this.values = countValues(this.cases);
    // The counts that "values covered" is about.
    this.listed = this.values.filter(({ cell }) => !cell[0].dimension.open && isValid(cell));
    this.unused = this.listed.filter((count) => !count.covered);
    // The values that the reader asks about.
    this.asked = new Set([...WHERE_ASKS, ...this.#filters.flat()]);
    // A filter on values hides the tests that have no label yet, and yet they may be the ones that it is after.
    const possible = scope.filter((each) => this.#mayPass(each));
    this.candidates = unclassified(possible);
    this.candidateTests = countTests(this.candidates) + DATA.whereUndecided;
    this.#leads = inScope(LEADS).filter((each) => this.#passes(each.claim));
    const inferring = (dimension) => countTests(possible.filter((each) => each.inferred.includes(dimension)));
    this.#inferring = new Map(DIMENSIONS.map((dimension) => [dimension, inferring(dimension)]));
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

  get pairs() {
    return (this.#pairs ??= coveredPairs(this.cases));
  }

  /** Whether the filters rule a cell out, so that it is no gap: by choosing another value, or by INVALID_COMBOS. */
  excludes(cell) {
    if (cell.some((value) => WHERE_EXCLUDES.has(value))) return true;
    return this.#filters.some((values) => {
      const [own] = valuesIn(cell, values[0].dimension);
      if (own) return !this.asked.has(own);
      return !values.some((value) => isValid([...cell, value]));
    });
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

  /** The unclassified cases whose id mentions a value. */
  mentionsOf(value) {
    if (!MENTIONS.has(value)) return [];
    return this.candidates.filter((each) => MENTIONS.get(value).has(each.test));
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
  if (!all) return "There are no valid cells.";
  return `${outOf(part, all)} cells are covered (${percent(part, all)})${among(selection)}.`;
}
