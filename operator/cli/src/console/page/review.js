// A plugin that was found by browsing, and the form that creates its PluginInstall.

import { get, post } from "./api.js";
import { acceptance, terms } from "./decision.js";
import { h } from "./dom.js";
import { files } from "./files.js";
import { inventory, warnings } from "./inventory.js";
import { pluginFact, sourceFact } from "./plugin.js";
import { go, toInstall } from "./routes.js";
import { latest } from "./sidebar.js";
import { badge, facts, field, notice, quiet, tabs, title } from "./widgets.js";

export async function review({ query }, { show }) {
  const [found, listing] = await Promise.all([get("review", query), latest()]);
  const { reading, plugin, source } = found;
  const parts = tabs("Review", ["Inventory", "Files", "Warnings"]);
  parts.set("Inventory", inventory(reading.inventory), reading.inventory.items.length);
  parts.set("Files", files(reading.files), reading.files.length);
  parts.set("Warnings", [warnings(found.warnings), found.targets.map(target)]);
  show(
    h(
      "header",
      {},
      h("div", { class: "heading" }, title(plugin.name), badge("Not accepted")),
      facts([pluginFact(plugin), sourceFact(source)]),
    ),
    parts.element,
    found.obstacle
      ? h("section", { class: "decision" }, terms(found.offer), notice("note", found.obstacle))
      : creation(query, found, listing),
  );
}

function target({ name, error, warnings: lines }) {
  return h(
    "section",
    { class: "group" },
    h("h2", {}, `Target ${name}`),
    error ? notice("note", `Refused: ${error}`) : lines.length ? warnings(lines) : quiet("It converts."),
  );
}

function creation(subject, { offer, plugin, targets }, listing) {
  const namespaces = new Set(listing?.installs.map((it) => it.namespace));
  const first = targets.find((it) => !it.error);
  const box = (it) =>
    h(
      "label",
      {},
      h("input", {
        type: "checkbox",
        name: "targets",
        value: it.name,
        checked: it === first,
        disabled: Boolean(it.error),
      }),
      it.name,
    );
  const fields = h(
    "div",
    { class: "fields" },
    field("Namespace", { name: "namespace", value: listing?.namespace, required: true, list: "namespaces" }),
    h(
      "datalist",
      { id: "namespaces" },
      [...namespaces].map((value) => h("option", { value })),
    ),
    field("Name", { name: "name", value: plugin.name.toLowerCase().replace(/[^a-z0-9]+/g, "-"), required: true }),
    h("fieldset", {}, h("legend", {}, "Targets"), targets.map(box)),
  );
  return acceptance(offer, fields, async (data) => {
    const install = { namespace: data.get("namespace"), name: data.get("name") };
    await post("installs", { ...install, targets: data.getAll("targets"), subject, offer });
    go(toInstall(install));
  });
}
