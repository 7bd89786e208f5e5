// An inventory's items and a plugin's warnings.

import { h } from "./dom.js";
import { badge, facts, notice, quiet } from "./widgets.js";

const KINDS = {
  hook: ["Hooks", "run by themselves, on events of a session"],
  mcp: ["MCP servers", "are started or reached with the session"],
  module: ["Modules", "run inside the client"],
  monitor: ["Monitors", "run in the background"],
  lsp: ["Language servers", "start for matching files"],
  shell: ["Shell lines", "run when their prompt is used"],
  unknown: ["Unknown", "could not be read, and a client might run them"],
  setting: ["Settings", "change the client"],
  dependency: ["Dependencies", "are needed by the plugin"],
  bin: ["Programs", "can be run by the model"],
  workflow: ["Workflows", "start subagents"],
  option: ["Options", "are asked of the user"],
  permission: ["Permissions", "are granted without asking"],
  files: ["Files", "are covered by the digest"],
};

/** `changes` names the items that differ from the installed revision, as status does. */
export function inventory({ items, cut }, changes = {}) {
  const group = ([kind, members]) => {
    const [name, meaning] = KINDS[kind] ?? [kind];
    return h(
      "section",
      { class: "group" },
      h("h2", {}, name, " ", h("small", {}, meaning)),
      h(
        "div",
        { class: "card" },
        members.map((each) => item(each, changes)),
      ),
    );
  };
  return [
    cut && notice("note", cut),
    items.length === 0 && quiet("It runs nothing, reaches no host and gains no permission."),
    [...Map.groupBy(items, (each) => each.kind)].map(group),
  ];
}

function item({ kind, id, summary, declaration, secrets, packages, files, unpinned, unused }, changes) {
  const change = ["added", "changed"].find((how) => changes[how]?.includes(`${kind} ${id}`));
  return h(
    "details",
    { class: "item" },
    h(
      "summary",
      {},
      h("span", { class: "name" }, id),
      h(
        "span",
        { class: "badges" },
        change && badge(change, "note"),
        unpinned && badge("unpinned", "bad"),
        unused && badge("unused"),
        secrets.map((name) => badge(`secret ${name}`, "accent")),
        packages.map((name) => badge(name)),
      ),
      h("code", { class: "whole" }, summary),
    ),
    h(
      "div",
      { class: "inside" },
      unpinned && notice("note", "It downloads code that can change without a new acceptance."),
      unused && quiet("No artifact holds it."),
      declaration.length + files.length === 0 && quiet("It declares nothing more."),
      facts([...declaration, ...files.map((file) => ["file", file])], "mono"),
    ),
  );
}

export function warnings(lines) {
  return lines.length
    ? h(
        "ul",
        { class: "card warnings" },
        lines.map((line) => h("li", {}, line)),
      )
    : quiet("There are no warnings.");
}
