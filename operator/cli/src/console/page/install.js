// One PluginInstall: first what its status holds, then what its files add.
// A view with something to accept never updates itself, so nothing is swapped under a reviewer.

import { get, post } from "./api.js";
import { changes, namedChanges } from "./changes.js";
import { acceptance, terms } from "./decision.js";
import { announce, fill, h } from "./dom.js";
import { files } from "./files.js";
import { inventory, warnings } from "./inventory.js";
import { pluginFact, sourceFact } from "./plugin.js";
import { go } from "./routes.js";
import { refresh } from "./sidebar.js";
import { STANDINGS } from "./standing.js";
import { badge, copyable, facts, notice, quiet, tabs, title, waiting } from "./widgets.js";

const POLL_MS = 400;
const ASKS = {
  InventoryNotAccepted: "Nothing is served until this inventory is accepted.",
  InventoryChanged: "This revision's inventory is not the accepted one, so it is refused.",
  Installed: "A newer revision is on offer. The installed one stays served until it is accepted.",
};

export async function install({ namespace, name }, { show, isOpen }) {
  const path = `installs/${namespace}/${name}`;
  let detail = await get(path);
  if (detail.standing === "working") {
    show(head(detail), waiting("Waiting for the operator's verdict…"));
    while (detail.standing === "working") {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      if (!isOpen()) return;
      detail = await get(path);
    }
    announce(`${name}: ${detail.reason}`);
  }
  refresh();
  const { shown } = detail;
  if (!shown) return show(head(detail));

  const unread = h("div");
  const hasBase = shown.isCandidate && (detail.served || detail.isWithheld);
  const parts = tabs("Review", [hasBase && "Changes", "Inventory", "Files", "Warnings"].filter(Boolean));
  const setInventory = (listed) => parts.set("Inventory", inventory(listed, shown.changes?.items), listed.items.length);
  const named = shown.changes && namedChanges(shown.changes);
  setInventory(shown.inventory);
  parts.set("Changes", [waiting("Fetching the files for the diffs…"), named]);
  parts.set("Files", waiting("Fetching the files…"));
  parts.set("Warnings", warnings(shown.warnings), shown.warnings.length);
  show(head(detail), unread, parts.element, decision(path, detail));

  try {
    const reading = await get(`${path}/reading`, { version: detail.version });
    // Drawing it again would fold what the reviewer has opened meanwhile.
    if (JSON.stringify(reading.inventory.items) !== JSON.stringify(shown.inventory.items))
      setInventory(reading.inventory);
    parts.set("Files", files(reading.files), reading.files.length);
    parts.set(
      "Changes",
      reading.review ? changes(reading) : [notice("note", `There are no diffs: ${reading.noReview}`), named],
    );
  } catch (error) {
    const cut =
      shown.inventory.cut && notice("bad", "Status lists only a part of the inventory. Its digest covers it all.");
    fill(
      unread,
      notice("note unread", h("strong", {}, "No diffs or files, only what status holds. "), error.message),
      cut,
    );
    parts.set("Changes", named);
    parts.set("Files", quiet("Status holds no files."));
  }
}

function head({ namespace, name, standing, reason, message, source, served, shown, manager, lines }) {
  const { label, tone } = STANDINGS[standing];
  return h(
    "header",
    {},
    h(
      "div",
      { class: "heading" },
      title(h("span", { class: "quiet" }, `${namespace} / `), name),
      badge(standing === "update" ? label : (reason ?? label), tone),
      manager && badge(manager),
    ),
    // With something to accept, the operator's message would repeat the rest of the page.
    h("p", { class: "message" }, lines ? ASKS[reason] : message.join("\n")),
    facts([pluginFact(shown?.plugin), sourceFact(source), ["Served", served ? h("code", {}, served) : "nothing"]]),
  );
}

function decision(path, { shown, lines, manager, version, isWithheld }) {
  if (!lines) {
    const what = shown.isCandidate
      ? "This is the candidate, which an acceptance would not install."
      : isWithheld
        ? "This was served, and a PluginPolicy now withholds it."
        : "This is what is served.";
    return h("section", { class: "decision", "aria-label": "What is shown" }, terms(shown.offer), quiet(what));
  }
  if (manager) {
    return h(
      "section",
      { class: "decision docked managed", "aria-label": "Acceptance" },
      h(
        "p",
        {},
        h("strong", {}, `${manager} manages this install`),
        ", and would undo a change made here. To accept it, commit under ",
        h("code", {}, "spec:"),
      ),
      copyable(lines),
    );
  }
  return acceptance(shown.offer, null, async () => {
    await post(`${path}/accept`, { version, offer: shown.offer });
    announce("The inventory is accepted.");
    go();
  });
}
