/* Questions to the server, as docs/api.md describes them, and the token that they need. */

const TOKEN_KEY = "kuntur-token";
const PATIENCE_MS = 15000;

/** The server's own "no". */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export class Away extends Error {}

/** Takes the token out of the address, so that a link can be passed on, or a screen shown, without it. */
export function keepToken() {
  const token = new URLSearchParams(location.search).get("token");
  if (token === null)
    return;
  localStorage.setItem(TOKEN_KEY, token);
  history.replaceState(null, "", location.pathname + location.hash);
}

/** @param {string} address */
async function exchange(address) {
  const token = localStorage.getItem(TOKEN_KEY);
  const response = await fetch(address, {
    headers: token ? {Authorization: `Bearer ${encodeURIComponent(token)}`} : {},
    signal: /** @type {any} */ (AbortSignal).timeout(PATIENCE_MS), // which TypeScript 4.8 does not know
  });
  return {status: response.status, body: await response.json()};
}

/**
 * Throws a Refusal, or Away if no JSON comes back, as when a proxy answers in the server's place.
 * @param {string} route
 * @param {Record<string, string | number | null | undefined>} parameters those without a value are left out
 * @returns {Promise<any>}
 */
export async function get(route, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  const query = given.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`).join("&");
  const {status, body} = await exchange(`api/v1/${route}${query && "?"}${query}`).catch(() => {
    throw new Away();
  });
  if (status !== 200)
    throw new Refusal(status, body.error);
  return body;
}
