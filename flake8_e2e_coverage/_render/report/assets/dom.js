// Building elements and wording numbers. Text only ever becomes text nodes and attribute values.

const byId = (id) => document.getElementById(id);

/** Children may be nested arrays. Empty ones are left out, so that `condition && child` works. */
function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Make `tag.class.class`. A function is a listener, and `key` names a control from one drawing to the next. */
function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== null) element.setAttribute(name === "key" ? "data-key" : name, value);
  }
  return fill(element, children);
}

/** Let a long name or path wrap after its separators rather than inside a word. */
const wrappable = (text) => text.split(/(?<=[/_]|::)/).map((part) => [part, h("wbr")]);

/** Redraw, and keep the focus and the sideways scrolling. Where the focused control is gone, `fallback` gets it. */
function keepingPlace(draw, fallback) {
  const find = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  const focused = document.activeElement?.dataset.key;
  const scrolled = [...document.querySelectorAll(".scroll")].map((box) => [box.dataset.key, box.scrollLeft]);
  draw();
  for (const [key, left] of scrolled) if (left) find(key)?.scrollTo({ left });
  if (!focused) return;
  if (find(focused)) find(focused).focus();
  else fallback.focus({ preventScroll: true });
}

const NUMBERS = new Intl.NumberFormat("en-US");
const number = (amount) => NUMBERS.format(amount);
const counted = (amount, noun) => `${number(amount)} ${noun}${Number(amount) === 1 ? "" : "s"}`;
const outOf = (part, whole) => `${number(part)} of ${number(whole)}`;
// Rounded down, so that 100% means all.
const percent = (part, whole) => `${(BigInt(part) * 100n) / BigInt(whole)}%`;
const coveredText = (part, all) => `${outOf(part, all)} cells are covered${all ? ` (${percent(part, all)})` : ""}.`;
const cellText = (cell) => cell.map((value) => `${value.dimension.name}=${value.name}`).join(" ");
