// A plugin's files, scripts first. The server gives each as its difference from nothing.

import { fill, h } from "./dom.js";
import { badge, code, notice } from "./widgets.js";

const CLASSES = ["script", "data", "prose"];

export function files(all) {
  const sorted = all.toSorted(
    (a, b) => CLASSES.indexOf(a.class) - CLASSES.indexOf(b.class) || a.path.localeCompare(b.path),
  );
  return h("div", { class: "card" }, sorted.map(file));
}

function file({ path, class: kind, mode, diff }) {
  const label = [
    h("code", { class: "name" }, path),
    mode && badge("executable", "note"),
    h("span", { class: "aside" }, kind),
  ];
  const lines = () => diff.hunks.flatMap((hunk) => hunk.lines).map(({ number, text }) => ({ number, text }));
  return folded(label, diff.omitted, lines);
}

/** Lines under a label. They are built when it is first opened, as a plugin can have thousands of files. */
export function folded(label, omitted, lines, open = false) {
  const content = h("div", { class: "content" });
  const build = () => content.hasChildNodes() || fill(content, omitted && notice("note", omitted), code(lines()));
  if (open) build();
  const summary = h("summary", {}, label, omitted && badge("not shown whole", "bad"));
  return h("details", { class: "file", open, ontoggle: build }, summary, content);
}
