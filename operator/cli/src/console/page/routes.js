// The addresses of the views. They are fragments, so the browser's history works and the server sees none.

import { parameters } from "./api.js";

export const toInstall = ({ namespace, name }) => `#/installs/${namespace}/${name}`;
export const toBrowse = (query) => `#/browse?${parameters(query)}`;
export const toReview = (query) => `#/review?${parameters(query)}`;

export function current() {
  const [path, query] = location.hash.split(/\?(.*)/);
  const [, page, ...names] = path.split("/");
  // They become part of a request's path.
  const [namespace, name] = names.every((each) => /^[a-z0-9][a-z0-9.-]*$/.test(each)) ? names : [];
  return { page, namespace, name, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Opens a view, or opens it anew if it is the current one. */
export function go(address = location.hash) {
  if (address === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address;
}
