// The facts at the head of a review.

import { h } from "./dom.js";

export function pluginFact(plugin) {
  if (!plugin) return null;
  const { name, version, format } = plugin;
  return [
    "Plugin",
    [name, version && ` ${version}`, h("span", { class: "quiet" }, ` · ${format} format · its prompts are untrusted`)],
  ];
}

export function sourceFact({ secretRef, path, plugin, ...origin }) {
  const detail = (label, value) => value && [h("span", { class: "quiet" }, ` · ${label} `), h("code", {}, value)];
  const [kind, address] = Object.entries(origin)[0] ?? [];
  return [
    "Source",
    [
      kind,
      " ",
      h("code", {}, address),
      detail("path", path),
      detail("entry", plugin),
      detail("Secret", secretRef?.name),
    ],
  ];
}
