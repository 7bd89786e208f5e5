// Requests to the console's server, with this run's token.

const KEY = "plugate-token";

/**
 * Moves the token from the address to this tab's storage. A fragment reaches no server and no referrer, and
 * the storage, unlike a cookie, is not shared with other ports of this host.
 */
export function takeToken() {
  const found = location.hash.match(/^#token=(\w+)$/);
  if (!found) return;
  sessionStorage.setItem(KEY, found[1]);
  history.replaceState(null, "", "#/installs");
}

export function get(path, query = {}) {
  return request(`${path}?${parameters(query)}`, {});
}

export function post(path, body) {
  return request(path, { method: "POST", body: JSON.stringify(body) });
}

/** A query string without the empty fields. */
export function parameters(fields) {
  return new URLSearchParams(Object.entries(fields).filter(([, value]) => value));
}

async function request(path, options) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` };
  const response = await fetch(`/api/${path}`, { ...options, headers }).catch(() => {
    throw new Error("The console does not answer. Run plugate console again, and open the address that it prints.");
  });
  const answer = await response.json().catch(() => ({ error: `The console answered ${response.status}.` }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}
