// Building the page. Every string becomes a text node here, so a plugin's text is never parsed as markup.

// The server writes each control, bidi or invisible character like this.
const ESCAPE = /(\\u\{[0-9A-F]{4,6}\})/;

/** An element. `on…` attributes are listeners; false, null and undefined are left out, as children too. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isSet(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces what an element holds. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity).filter(isSet)) {
    if (child instanceof Node) element.append(child);
    else
      String(child)
        .split(ESCAPE)
        .forEach((part, index) => element.append(index % 2 ? marked(part) : part));
  }
  return element;
}

function isSet(value) {
  return value !== false && value !== null && value !== undefined;
}

function marked(escape) {
  const mark = h("mark", { title: "A character that would be invisible, or would move text" });
  mark.append(escape);
  return mark;
}

/** Tells a screen reader what happened away from the focus. */
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}
