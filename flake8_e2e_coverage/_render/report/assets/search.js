// The search box.

// Keys that arrive within this many milliseconds share one drawing.
const TYPING_PAUSE = 100;

let pendingSearch = null;

const searchText = () => state.get("q") ?? "";
const searchWords = () => searchText().toLowerCase().split(/\s+/).filter(Boolean);

/** A dimension's name is found only by a word like `arch=moe`. Otherwise `mode` would find all that have a `model`. */
function matchesSearch(each, words) {
  const text = [each.id, each.file.path, ...each.claim.map((value) => value.name)].join(" ").toLowerCase();
  return words.every((word) => {
    if (text.includes(word)) return true;
    return word.includes("=") && ` ${cellText(each.claim)}`.toLowerCase().includes(` ${word}`);
  });
}

function drawSearch() {
  if (!pendingSearch && byId("search").value !== searchText()) byId("search").value = searchText();
}

function search() {
  pendingSearch = null;
  const text = byId("search").value;
  if (text) go({ q: text }, "search");
  else go({ q: null });
}

function watchSearch() {
  byId("search").addEventListener("input", () => {
    clearTimeout(pendingSearch);
    pendingSearch = setTimeout(search, TYPING_PAUSE);
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("#search, select")) return;
    event.preventDefault();
    byId("search").focus();
  });
}
