// What this browser remembers about its user. Keys include the page's path, since one host can serve
// several worlds.

/**
 * @param {"localStorage" | "sessionStorage"} kind
 * @returns {Storage | undefined} Undefined where the user has blocked storage.
 */
function storage(kind) {
  try {
    return window[kind];
  } catch {
    return undefined;
  }
}

const keyOf = (/** @type {string} */ name) => `glidercast ${location.pathname} ${name}`;

/** @param {string} name */
export const recall = (name) => storage("localStorage")?.getItem(keyOf(name)) ?? "";

/** @type {(name: string, value: string) => void} */
export const remember = (name, value) => storage("localStorage")?.setItem(keyOf(name), value);

export class Identity {
  name = recall("name");
  /** A tab keeps its own, so that trying the watch link in another does not cost it control. */
  token = storage("sessionStorage")?.getItem(keyOf("token")) ?? recall("token");

  /** @param {string} name */
  rename(name) {
    remember("name", (this.name = name));
  }

  /** @param {string} token */
  tryToken(token) {
    storage("sessionStorage")?.setItem(keyOf("token"), (this.token = token));
  }

  /** @param {boolean} accepted What the server made of the token. */
  settle(accepted) {
    if (!this.token) return;
    if (accepted) return remember("token", this.token);
    if (recall("token") === this.token) remember("token", "");
    storage("sessionStorage")?.removeItem(keyOf("token"));
    this.token = "";
  }
}
