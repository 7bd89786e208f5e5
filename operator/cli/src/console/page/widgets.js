// The pieces that several views share.

import { announce, fill, h } from "./dom.js";

/** `tone` is good, bad, note, accent or plain, here and below. */
export function badge(text, tone = "plain") {
  return h("span", { class: `badge ${tone}` }, text);
}

export function notice(tone, ...children) {
  return h("div", { class: `notice ${tone}`, role: tone === "bad" && "alert" }, children);
}

export function quiet(...children) {
  return h("p", { class: "quiet" }, children);
}

export function waiting(text) {
  return h("p", { class: "quiet waiting", role: "status" }, text);
}

/** It takes the focus when its view opens. */
export function title(...children) {
  return h("h1", { tabindex: -1 }, children);
}

export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** Pairs of a name and a value. */
export function facts(pairs, kind = "") {
  const rows = pairs.filter(Boolean).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  return h("dl", { class: `facts ${kind}` }, rows);
}

export function field(label, attributes) {
  const input = h("input", { type: "text", autocomplete: "off", spellcheck: "false", ...attributes });
  return h("label", { class: `field field-${attributes.name}` }, h("span", {}, label), input);
}

export function copyable(lines) {
  const block = h("pre", { class: "lines" }, lines.join("\n"));
  const copy = async () => {
    getSelection().selectAllChildren(block);
    const said = await navigator.clipboard.writeText(`${lines.join("\n")}\n`).then(
      () => "Copied",
      () => "Selected",
    );
    fill(button, said);
    announce(said);
  };
  const button = h("button", { type: "button", onclick: copy }, "Copy the lines");
  return h("div", { class: "copyable" }, block, button);
}

/** Lines of a file or a diff: `{number, sign, text, tone}`. They wrap, so that none ends out of sight. */
export function code(lines) {
  const row = ({ number, sign, text, tone }) =>
    h(
      "div",
      { class: `line ${tone ?? ""}` },
      h("span", { class: "number", "aria-hidden": "true" }, number),
      h("span", { class: "sign" }, sign),
      h("span", { class: "text" }, text),
    );
  return h("div", { class: "code" }, lines.map(row));
}

/** Tabs with the keys of the ARIA pattern. `set` gives one its content and, if known, its count. */
export function tabs(label, names) {
  const select = (chosen) => {
    for (const { tab, panel } of all) {
      tab.setAttribute("aria-selected", tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      panel.hidden = tab !== chosen;
    }
  };
  const onkeydown = (event) => {
    const at = all.findIndex(({ tab }) => tab === event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % all.length, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    select(all.at(to).tab);
    all.at(to).tab.focus();
  };
  const all = names.map((name) => {
    const [id, panelId] = ["tab", "panel"].map((part) => `${part}-${name.toLowerCase()}`);
    const tab = h(
      "button",
      { type: "button", role: "tab", id, "aria-controls": panelId, onclick: () => select(tab) },
      name,
    );
    return { name, tab, panel: h("div", { role: "tabpanel", id: panelId, "aria-labelledby": id, tabindex: 0 }) };
  });
  select(all[0].tab);
  const list = h(
    "div",
    { role: "tablist", "aria-label": label, onkeydown },
    all.map(({ tab }) => tab),
  );
  const set = (name, content, number) => {
    const { tab, panel } = all.find((each) => each.name === name) ?? {};
    if (!tab) return;
    fill(tab, name, number !== undefined && [" ", h("span", { class: "count" }, number)]);
    if (panel.contains(document.activeElement)) panel.focus();
    fill(panel, content);
  };
  return {
    element: h(
      "div",
      { class: "tabs" },
      list,
      all.map(({ panel }) => panel),
    ),
    set,
  };
}
