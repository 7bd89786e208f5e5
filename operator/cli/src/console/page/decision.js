// What an acceptance would cover, and the form that sends exactly that.

import { fill, h } from "./dom.js";
import { go } from "./routes.js";
import { facts, notice } from "./widgets.js";

export function terms({ digest, revision, pins }) {
  return facts([
    ["Inventory", h("code", { id: "digest" }, digest)],
    ["Revision", h("code", { id: "revision" }, revision)],
    pins.length > 0 && ["Pins", pins.map(([float, pin]) => h("div", {}, h("code", {}, `${float} → ${pin}`)))],
  ]);
}

/** `send` gets the form's data. If it fails, the form says why and nothing else on the page moves. */
export function acceptance(offer, fields, send) {
  const outcome = h("div", { class: "outcome" });
  const button = h("button", { type: "submit", class: "primary", id: "accept" }, "Accept the inventory and install");
  const onsubmit = async (event) => {
    event.preventDefault();
    if (button.ariaDisabled) return;
    // `disabled` would drop the focus.
    button.ariaDisabled = "true";
    try {
      await send(new FormData(event.target));
    } catch (error) {
      const again = error.status === 412 && h("button", { type: "button", onclick: () => go() }, "Review it again");
      fill(outcome, notice("bad", h("span", {}, error.message), again));
      button.ariaDisabled = null;
    }
  };
  // Enter in a text field must not accept anything.
  const onkeydown = (event) => event.key === "Enter" && event.target.matches("input") && event.preventDefault();
  return h(
    "form",
    { class: `decision ${fields ? "" : "docked"}`, "aria-label": "Acceptance", onsubmit, onkeydown },
    terms(offer),
    fields,
    button,
    outcome,
  );
}
