// Chooses the view for the address, and moves the focus to it.

import { takeToken } from "./api.js";
import { browse } from "./browse.js";
import { fill, h } from "./dom.js";
import { install } from "./install.js";
import { overview } from "./overview.js";
import { review } from "./review.js";
import { current } from "./routes.js";
import * as sidebar from "./sidebar.js";
import { notice, title, waiting } from "./widgets.js";

const main = document.getElementById("main");

async function open(event) {
  takeToken();
  const route = current();
  const view = { browse, review }[route.page] ?? (route.name ? install : overview);
  const section = view === browse || view === review ? "browse" : "installs";
  document.body.className = view.name;
  for (const link of document.querySelectorAll("#top a"))
    link.ariaCurrent = link.id === `to-${section}` ? "page" : null;
  sidebar.markCurrent();

  // A view that was left fills an element that is no longer on the page.
  const root = h("article", {}, waiting("Loading…"));
  fill(main, root);
  scrollTo(0, 0);
  const show = (...children) => {
    fill(root, children);
    if (!root.isConnected) return;
    const heading = root.querySelector("h1");
    document.title = `${heading.textContent} · plugate`;
    if (event) (root.querySelector("[data-focus]") ?? heading).focus({ preventScroll: true });
  };
  try {
    await view(route, { show, isOpen: () => root.isConnected });
  } catch (error) {
    show(title("This cannot be shown"), notice("bad", error.message));
  }
}

document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", open);
takeToken();
sidebar.start();
open();
