// What a candidate changes, most dangerous first.

import { h } from "./dom.js";
import { folded } from "./files.js";
import { badge, notice, quiet } from "./widgets.js";

const CLASSES = { script: "Scripts", data: "Data", prose: "Prose" };
const SIGNS = { added: ["+", "good"], removed: ["−", "bad"], same: [] };
const HOW = ["added", "changed", "removed"];
// Later diffs start folded, so that a large change does not stall the page. So does what is gone.
const OPEN = 30;

export function changes({ review, headline }) {
  const declaration = (it, index) => {
    const more = [it.unpinned && badge("unpinned", "bad"), h("code", { class: "whole" }, it.summary)];
    return change(`${it.kind} ${it.id}`, it, more, index);
  };
  const file = (it, index) => change(it.path, it, it.mode && badge(it.mode, "note"), index);
  return [
    review.proseOnly
      ? notice("accent", `It changes ${headline}. No declaration or script differs, but prompts still steer the model.`)
      : quiet(`It changes ${headline}.`),
    group("Declarations", review.declarations.map(declaration)),
    Object.entries(CLASSES).map(([kind, name]) =>
      group(name, review.files.filter((it) => it.class === kind).map(file)),
    ),
  ];
}

/** What status knows: the names alone. */
export function namedChanges({ items, files }) {
  const rows = (names) =>
    HOW.flatMap((how) =>
      (names[how] ?? []).map((name) => h("div", { class: "named" }, h("code", {}, name), " ", badge(how))),
    );
  return [group("Items", rows(items)), group("Files", rows(files))];
}

function group(name, rows) {
  return rows.length > 0 && h("section", { class: "group" }, h("h2", {}, name), h("div", { class: "card" }, rows));
}

function change(name, { change: how, diff }, more, index) {
  const line = ({ sign, number, text }) => ({ number, text, sign: SIGNS[sign][0], tone: SIGNS[sign][1] });
  const lines = () => diff.hunks.flatMap((hunk) => [{ text: hunk.header, tone: "plain" }, ...hunk.lines.map(line)]);
  return folded(
    [h("code", { class: "name" }, name), badge(how), more],
    diff.omitted,
    lines,
    index < OPEN && how !== "removed",
  );
}
