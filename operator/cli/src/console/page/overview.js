// The first view: how many installs need someone.

import { h } from "./dom.js";
import { toInstall } from "./routes.js";
import { refresh } from "./sidebar.js";
import { STANDINGS } from "./standing.js";
import { count, quiet, title } from "./widgets.js";

export async function overview(_route, { show }) {
  const listing = await refresh();
  if (!listing) return show(title("Installs"), quiet("They could not be listed."));
  const { installs } = listing;
  const tile = ([standing, { label, tone }]) => {
    const number = installs.filter((it) => it.standing === standing).length;
    return h("li", { class: number ? tone : "plain" }, h("strong", {}, number), " ", label);
  };
  const next = ["refused", "update"].map((standing) => installs.find((it) => it.standing === standing)).find(Boolean);
  show(
    title("Installs"),
    quiet(
      `${count(installs.length, "install")} in ${count(new Set(installs.map((it) => it.namespace)).size, "tenant")}`,
    ),
    h("ul", { class: "tiles" }, Object.entries(STANDINGS).map(tile)),
    next
      ? h("a", { class: "button primary", href: toInstall(next) }, `Review ${next.namespace}/${next.name}`)
      : h("p", {}, "Nothing awaits a review. ", h("a", { href: "#/browse" }, "Browse for a plugin"), "."),
  );
}
