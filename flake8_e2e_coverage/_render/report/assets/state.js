// The view lives in the URL's fragment and nowhere else. Each change is a step in the browser's history.

// Keys that arrive within this many milliseconds share one drawing.
const TYPING_PAUSE = 100;

// The keys of the fragment, besides those that start with `dim.`, `with.` or `page.`.
const SETTINGS = "view theme q only test values rows columns row column order dims cells sort descending".split(" ");

let state = new URLSearchParams();
let drawPage;
let drawnFragment = null;
// The control that made the latest step and may go on to amend it, and the URL before that step.
let openStep = null;
// A change that waits for a pause in the typing, with its timer.
let waiting = null;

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

/** What a person may type, as in `arch=moe,dense`, in the page's own spelling. */
function respelt([key, text]) {
  if (dimensionNamed(key) && !SETTINGS.includes(key)) key = `dim.${key}`;
  const dimension = key.startsWith("dim.") && dimensionNamed(key.slice("dim.".length));
  if (!dimension || dimension.values.some(({ name }) => name === text)) return [[key, text]];
  return text.split(",").map((name) => [key, name]);
}

function showState() {
  if (drawnFragment === location.hash) return;
  drawnFragment = location.hash;
  state = new URLSearchParams([...new URLSearchParams(drawnFragment.slice(1))].flatMap(respelt));
  drawPage();
}

function savePlace() {
  history.replaceState({ scrollY, boxes: scrolledBoxes(), focus: document.activeElement?.dataset.key }, "");
}

/** Changes that one author makes in a row, such as the keys of a search or those typed into a menu, are one step. */
function go(changes, author = null) {
  stopWaiting();
  const url = new URL(location.href);
  url.hash = fragmentWith(changes);
  if (url.href === location.href) return;
  savePlace();
  // A step that is amended until it changes nothing would make Back seem dead.
  if (author && author === openStep?.author && url.href !== openStep.from) {
    history.replaceState(history.state, "", url);
  } else {
    openStep = { author, from: location.href };
    history.pushState(null, "", url);
  }
  showState();
}

function goSoon(changes, author) {
  clearTimeout(waiting?.timer);
  waiting = { changes, author, timer: setTimeout(stopWaiting, TYPING_PAUSE) };
}

/** Make the change that waits, so that the steps are in the order in which the reader took them. */
function stopWaiting() {
  if (!waiting) return;
  const { changes, author } = waiting;
  dropWaiting();
  go(changes, author);
}

function dropWaiting() {
  clearTimeout(waiting?.timer);
  waiting = null;
}

/** After a click, Enter or a move to another control, more typing is a step of its own. */
function closeStep({ type, key }) {
  if (type === "keydown" && key !== "Enter") return;
  if (!waiting) openStep = null;
}

/** Follow Back, Forward, a reload or an edited URL. If no control has the focus, the one that had it then gets it. */
function returnToStep() {
  dropWaiting();
  openStep = null;
  showState();
  if (!history.state) return;
  const { scrollY, boxes, focus } = history.state;
  if (focus && document.activeElement.matches("body, main")) byKey(focus)?.focus({ preventScroll: true });
  scrollTo(0, scrollY);
  scrollBoxes(boxes);
}

function watchState(draw) {
  drawPage = draw;
  // The browser would scroll before the view is drawn, when the page may still be too short.
  history.scrollRestoration = "manual";
  addEventListener("popstate", returnToStep);
  addEventListener("scrollend", savePlace);
  for (const type of ["pointerdown", "focusin", "keydown"]) addEventListener(type, closeStep);
  returnToStep();
}
