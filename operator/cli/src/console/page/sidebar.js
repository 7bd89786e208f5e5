// The installs by tenant. The server sorts them, refusals first.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { toInstall } from "./routes.js";
import { STANDINGS } from "./standing.js";
import { notice, quiet } from "./widgets.js";

const REFRESH_MS = 10_000;
// A fleet has thousands, and the filter finds the rest.
const SHOWN = 500;

const filter = document.getElementById("filter");
const tenants = document.getElementById("tenants");
const links = () => [...tenants.querySelectorAll("a")];

let listing = null;
let pending = null;

export function start() {
  filter.addEventListener("input", draw);
  document.getElementById("installs").addEventListener("keydown", step);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input") || !filter.checkVisibility()) return;
    event.preventDefault();
    filter.focus();
  });
  setInterval(() => document.hidden || refresh(), REFRESH_MS);
  refresh();
}

/** Lists the installs anew. A failure is shown in the list's place, and gives null. */
export function refresh() {
  pending ??= get("installs")
    .then(update, fail)
    .finally(() => (pending = null));
  return pending;
}

export async function latest() {
  return listing ?? refresh();
}

export function markCurrent() {
  const all = links();
  // The list is one stop for Tab, however long it is.
  const stop = all.find((link) => link.hash === location.hash) ?? all[0];
  for (const link of all) {
    link.ariaCurrent = link.hash === location.hash ? "page" : null;
    link.tabIndex = link === stop ? 0 : -1;
  }
}

function update(fresh) {
  const isSame = JSON.stringify(fresh) === JSON.stringify(listing);
  listing = fresh;
  if (!isSame) draw();
  return listing;
}

function fail(error) {
  listing = null;
  fill(tenants, notice("bad", error.message));
  return null;
}

function draw() {
  if (!listing) return;
  fill(document.getElementById("cluster"), listing.cluster);
  const focused = tenants.contains(document.activeElement) && document.activeElement.hash;
  const wanted = filter.value.trim().toLowerCase();
  const matching = listing.installs.filter((it) =>
    `${it.namespace}/${it.name} ${it.reason}`.toLowerCase().includes(wanted),
  );
  const groups = Map.groupBy(matching.slice(0, SHOWN), (it) => it.namespace);
  fill(
    tenants,
    listing.only && quiet(`Only the namespace ${listing.only} is listed.`),
    [...groups].map(([namespace, installs]) => [
      h("h2", {}, namespace),
      h("ul", { "aria-label": namespace }, installs.map(row)),
    ]),
    matching.length > SHOWN && quiet(`${matching.length - SHOWN} more. Filter to find them.`),
    matching.length === 0 && quiet(wanted ? "No install matches." : "There are no installs."),
  );
  markCurrent();
  links()
    .find((link) => link.hash === focused)
    ?.focus();
}

function row(install) {
  const { label, tone } = STANDINGS[install.standing];
  return h(
    "li",
    {},
    h(
      "a",
      { href: toInstall(install), class: tone },
      h("span", { class: "name" }, install.name),
      h(
        "span",
        { class: "why" },
        install.standing === "update" ? label : (install.reason ?? label),
        install.manager && ` · ${install.manager}`,
      ),
    ),
  );
}

function step(event) {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by) return;
  event.preventDefault();
  const stops = [filter, ...links()];
  stops[stops.indexOf(event.target) + by]?.focus();
}
