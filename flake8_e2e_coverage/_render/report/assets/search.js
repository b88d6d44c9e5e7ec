// The search box.

const searchText = () => state.get("q") ?? "";
const allSearchWords = () => searchText().split(/\s+/).filter(Boolean);

/** The values that a word such as `arch=moe,dense` names, or null for any other word. */
function valuesNamedIn(word) {
  const [, name, texts] = word.match(/^(.+?)=(.*)/) ?? [];
  const dimension = name && likeliest(DIMENSIONS, name)[0];
  if (!dimension || dimension.name.length !== name.length) return null;
  const whole = likeliest(dimension.values, texts);
  return whole.length ? whole : texts.split(",").filter(Boolean).flatMap((text) => likeliest(dimension.values, text));
}

/** Those with just this name, else with it in another case, else with a name that the reader is still typing. */
function likeliest(items, text) {
  const lower = text.toLowerCase();
  const ways = [
    ({ name }) => name === text,
    ({ name }) => name.toLowerCase() === lower,
    ({ name }) => name.toLowerCase().startsWith(lower),
  ];
  return ways.map((fits) => items.filter(fits)).find((found) => found.length) ?? [];
}

/** Words that name values are filters like any other. */
const searchedValues = () => allSearchWords().map(valuesNamedIn).filter((values) => values?.length);

/** The other words, in lower case. Beside a filter, `and` only joins. */
function searchWords() {
  const hasFilter = searchedValues().length > 0;
  const words = allSearchWords().filter((word) => !valuesNamedIn(word)?.length && !(hasFilter && word === "and"));
  return words.map((word) => word.toLowerCase());
}

function searchHint() {
  const words = allSearchWords();
  const unknown = words.find((word) => valuesNamedIn(word)?.length === 0);
  if (unknown) return `${unknown} names no value of that dimension.`;
  if (!searchText().includes("=") || !words.some((word) => /^(or|not)$|^\(/.test(word))) return "";
  return "The search knows words such as arch=moe,dense, joined by “and”. For “or” and “not”, use report --where.";
}

function matchesSearch(each, words) {
  return hasWords([each.id, each.file.path, each.data?.file.path, ...namesOf(each.claim)].join(" "), words);
}

function drawSearch() {
  if (!waiting && byId("search").value !== searchText()) byId("search").value = searchText();
}

const hasWords = (text, words) => words.every((word) => text.toLowerCase().includes(word));

function watchSearch() {
  byId("search").addEventListener("input", ({ target }) => goSoon({ q: target.value || null }, "search"));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("#search, select")) return;
    event.preventDefault();
    byId("search").focus();
  });
}
