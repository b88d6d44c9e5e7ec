// Building elements and wording numbers. Text only ever becomes text nodes and attribute values.

const byId = (id) => document.getElementById(id);
const byKey = (key, within = document) => within.querySelector(`[data-key="${CSS.escape(key)}"]`);

/** Children may be nested arrays. Empty ones are left out, so that `condition && child` works. */
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

/** Make `tag.class.class`. A function handles an event, and `key` names a control from one drawing to the next. */
function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[`on${name}`] = value;
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name === "key") element.dataset.key = value;
    else if (["checked", "disabled", "open", "selected"].includes(name)) element.toggleAttribute(name, value);
    else if (value !== null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Let a long name or path wrap after its separators rather than inside a word. */
const wrappable = (text) => text.split(/(?<=[/_]|::)/).map((part) => [part, h("wbr")]);

// Such a name, as CI jobs have, gets more room.
const hasLongName = ({ name }) => name.length > 48;

/** Put a separator between the items that are there. */
const separated = (items, separator) => items.filter(Boolean).map((item, index) => [index > 0 && separator, item]);

function counted(amount, noun) {
  if (Number(amount) === 1) return `1 ${noun}`;
  return `${number(amount)} ${noun}s`;
}

const NUMBERS = new Intl.NumberFormat("en-US");
const number = (amount) => NUMBERS.format(amount);
const outOf = (part, whole) => `${number(part)} of ${number(whole)}`;
// Rounded down, so that 100% means all.
const percent = (part, whole) => `${(BigInt(part) * 100n) / BigInt(whole)}%`;
const cellText = (cell) => cell.map((value) => `${value.dimension.name}=${value.name}`).join(" ");
const commitCode = (commit) => h("code", { title: commit }, commit.slice(0, 10));

/** How far each box is scrolled sideways, in a form that `scrollBoxes` puts back. */
const scrolledBoxes = () => [...document.querySelectorAll(".scroll")].map((box) => [box.dataset.key, box.scrollLeft]);

function scrollBoxes(scrolled = []) {
  for (const [key, left] of scrolled) if (left) byKey(key)?.scrollTo({ left });
}
