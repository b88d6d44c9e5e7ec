// The view lives in the URL's fragment and nowhere else. Each change is a step in the browser's history.

let state = new URLSearchParams();
let drawPage;
let drawnFragment = null;
// What made the latest step, if it may go on to amend that step.
let latestAuthor = null;

/** The setting if it is one of the choices, else the first of them. */
function chosen(key, choices) {
  if (choices.includes(state.get(key))) return state.get(key);
  return choices[0];
}

/** A change is a text, an array of texts, or null to remove the setting. Any but paging goes back to page 1. */
function fragmentWith(changes) {
  const isPage = (key) => key.startsWith("page.");
  const paging = Object.keys(changes).every(isPage);
  const next = new URLSearchParams([...state].filter(([key]) => paging || !isPage(key)));
  for (const [key, change] of Object.entries(changes)) {
    next.delete(key);
    for (const text of [change ?? []].flat()) next.append(key, text);
  }
  // Going to an empty fragment would scroll to the top.
  return `#${next.toString() || "view=overview"}`;
}

function showState() {
  if (drawnFragment === location.hash) return;
  drawnFragment = location.hash;
  state = new URLSearchParams(drawnFragment.slice(1));
  drawPage();
}

const saveScroll = () => history.replaceState({ scrollY }, "");

/** Changes that one author makes in a row, such as the keys of a search, are one step. */
function go(changes, author = null) {
  const url = new URL(location.href);
  url.hash = fragmentWith(changes);
  if (url.href === location.href) return;
  saveScroll();
  if (author && author === latestAuthor) history.replaceState(history.state, "", url);
  else history.pushState(null, "", url);
  latestAuthor = author;
  showState();
}

/** Follow Back, Forward, a reload or an edited URL. */
function returnToStep() {
  latestAuthor = null;
  showState();
  if (history.state) scrollTo(0, history.state.scrollY);
}

function watchState(draw) {
  drawPage = draw;
  // The browser would scroll before the view is drawn, when the page may still be too short.
  history.scrollRestoration = "manual";
  addEventListener("popstate", returnToStep);
  addEventListener("scrollend", saveScroll);
  returnToStep();
}
