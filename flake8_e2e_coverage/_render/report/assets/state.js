// The view lives in the URL's fragment and nowhere else. Whoever reads a setting ignores what it does not know.

let state = new URLSearchParams();

/** The setting if it is one of the choices, else the first of them. */
function chosen(key, choices) {
  return choices.includes(state.get(key)) ? state.get(key) : choices[0];
}

const dimensionNamed = (name) => DIMENSIONS.find((dimension) => dimension.name === name);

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

function go(changes, { replace = false } = {}) {
  if (replace) location.replace(fragmentWith(changes));
  else location.hash = fragmentWith(changes);
  // The browser's own event comes later, by when a quick second click would have built on the old state.
  dispatchEvent(new Event("hashchange"));
}

function watchState(draw) {
  let drawn = null;
  const update = () => {
    if (drawn === location.hash) return;
    drawn = location.hash;
    state = new URLSearchParams(drawn.slice(1));
    draw();
  };
  addEventListener("hashchange", update);
  update();
}
