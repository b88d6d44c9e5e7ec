// The cases that the filters leave, with the figures that several parts of the page need.

const WHERE_ASKS = valuesAt(DATA.whereAsks);
const WHERE_RULES_OUT = DATA.whereRulesOut.map(valuesAt);
const WHERE_RULES_OUT_KEYS = new Set(WHERE_RULES_OUT.map(cellKey));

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
    const valid = this.values.filter(({ cell }) => !cell[0].dimension.open && isValid(cell));
    this.listed = valid.filter((count) => count.covered || !this.rulesOut(count.cell));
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

  /** The number of valid pairs that are covered, or that the filters leave room to cover. */
  get possiblePairs() {
    const keeps = (value) => !this.rulesOut([value]);
    const ofKeptValues = pairsOf(CLOSED).reduce((sum, pair) => sum + Number(new Space(pair, [], keeps).size()), 0);
    const ruledOut = WHERE_RULES_OUT.filter((cell) => cell.every(keeps));
    const coveredAnyway = [...this.pairs].filter((key) => this.rulesOut(pairAt(key)));
    return ofKeptValues - ruledOut.length + coveredAnyway.length;
  }

  /** Whether no test of a cell could pass the filters, as none of dense passes arch=moe. Such a cell is no gap. */
  rulesOut(cell) {
    const conflicts = (value, values) => value.dimension === values[0].dimension && !values.includes(value);
    const isRuledOut = (value) => {
      if (WHERE_RULES_OUT_KEYS.has(cellKey([value]))) return true;
      return value.dimension.single && this.#filters.some((values) => conflicts(value, values));
    };
    return this.isNarrowed && (cell.some(isRuledOut) || WHERE_RULES_OUT_KEYS.has(cellKey(cell)));
  }

  /** Whether a cell is not worth listing: it is ruled out, or INVALID_COMBOS forbids it with a filter's values. */
  excludes(cell) {
    const forbids = (values) => !values.some((value) => isValid([...cell, value]));
    return this.rulesOut(cell) || this.#filters.some(forbids);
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
