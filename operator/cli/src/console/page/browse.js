// Searching a marketplace or the MCP Registry.

import { get } from "./api.js";
import { announce, fill, h } from "./dom.js";
import { go, toBrowse, toReview } from "./routes.js";
import { badge, count, field, notice, quiet, title, waiting } from "./widgets.js";

const REGISTRY = "mcp";

export async function browse({ query }, { show }) {
  const isRegistry = query.source === REGISTRY;
  const results = h("div", { id: "results" });
  const choice = (label, to, isCurrent) => h("a", { href: toBrowse(to), "aria-current": isCurrent && "page" }, label);
  show(
    title("Browse"),
    quiet("A search reads only the listing. Review fetches one plugin and shows all that it would run."),
    h(
      "nav",
      { class: "choices", "aria-label": "Where to search" },
      choice("Marketplace", {}, !isRegistry),
      choice("MCP Registry", { source: REGISTRY }, isRegistry),
    ),
    form(query, isRegistry),
    results,
  );
  if (!query.source) return;

  fill(results, waiting("Searching…"));
  try {
    const { found, more } = await get("search", query);
    const total = `${count(found.length, isRegistry ? "server" : "plugin")} found.${more ? " There may be more; narrow the search." : ""}`;
    fill(
      results,
      quiet(total),
      found.length > 0 &&
        h(
          "ul",
          { class: "card found" },
          found.map((it) => result(it, query, isRegistry)),
        ),
    );
    announce(total);
  } catch (error) {
    const { source, ref, path } = query;
    fill(
      results,
      notice("bad", error.message),
      !isRegistry && h("a", { class: "button", href: toReview({ source, ref, path }) }, "Review it as a single plugin"),
    );
  }
}

function form(query, isRegistry) {
  const onsubmit = (event) => {
    event.preventDefault();
    go(toBrowse({ source: REGISTRY, ...Object.fromEntries(new FormData(event.target)) }));
  };
  return h(
    "form",
    { class: "fields", role: "search", onsubmit },
    !isRegistry && [
      field("Marketplace", {
        name: "source",
        value: query.source,
        required: true,
        placeholder: "https://github.com/acme/marketplace",
        "data-focus": !query.source,
      }),
      field("Ref", { name: "ref", value: query.ref, placeholder: "the newest" }),
      field("Subfolder", { name: "path", value: query.path }),
    ],
    field("Containing", { name: "text", value: query.text, "data-focus": Boolean(query.source) }),
    h("button", { type: "submit", class: "primary" }, "Search"),
  );
}

function result({ name, version, description, deprecated, reason }, { source, ref, path }, isRegistry) {
  const subject = isRegistry ? { source: `mcp:${name}`, ref: version } : { source, ref, path, plugin: name };
  return h(
    "li",
    {},
    h(
      "div",
      {},
      h("strong", {}, name),
      " ",
      h("span", { class: "quiet" }, version),
      " ",
      deprecated && badge("deprecated", "note"),
      reason && badge("cannot be installed", "bad"),
      description && h("p", {}, description),
      reason && h("p", { class: "obstacle" }, reason),
    ),
    !reason && h("a", { class: "button", href: toReview(subject), "aria-label": `Review ${name}` }, "Review"),
  );
}
