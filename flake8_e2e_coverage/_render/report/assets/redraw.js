// Drawing a part of the page again, without the reader losing their place in it.

/**
 * Replace a part's content. A menu that has the focus stays where it is, and the new content is built around it: out
 * of the document even for a moment, it would forget the letters that have been typed into it.
 */
function redraw(part, ...children) {
  const fresh = fill(part.cloneNode(), children);
  const menu = part.querySelector("select:focus");
  const twin = menu && byKey(menu.dataset.key, fresh);
  if (twin && depthIn(part, menu) === depthIn(fresh, twin)) buildAround(menu, twin, part);
  else part.replaceChildren(...fresh.childNodes);
}

function depthIn(ancestor, element) {
  if (element === ancestor) return 0;
  return 1 + depthIn(ancestor, element.parentElement);
}

/** Give the menu its twin's options, and give it and each of its ancestors the siblings that their twins have. */
function buildAround(menu, twin, part) {
  menu.onchange = twin.onchange;
  const { value } = twin;
  menu.replaceChildren(...twin.options);
  menu.value = value;
  for (let [kept, fresh] = [menu, twin]; kept !== part; [kept, fresh] = [kept.parentElement, fresh.parentElement]) {
    kept.className = fresh.className;
    while (kept.previousSibling) kept.previousSibling.remove();
    while (kept.nextSibling) kept.nextSibling.remove();
    while (fresh.previousSibling) kept.before(fresh.parentElement.firstChild);
    while (fresh.nextSibling) kept.after(fresh.parentElement.lastChild);
  }
}

/** Draw, and keep the focus and the sideways scrolling. Where the focused control is gone, `fallback` gets it. */
function keepingPlace(draw, fallback) {
  const focused = document.activeElement?.dataset.key;
  const scrolled = scrolledBoxes();
  draw();
  scrollBoxes(scrolled);
  if (!focused) return;
  if (byKey(focused)) byKey(focused).focus();
  else fallback.focus({ preventScroll: true });
}
