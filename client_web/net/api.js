// The HTTP API. XMLHttpRequest, unlike fetch, reports an upload's progress on plain HTTP.

/** @import { Rect } from "../base/geometry.js" */

/**
 * @typedef {object} Watch
 * @property {AbortSignal} [signal]
 * @property {(bytes: number, total: number) => void} [progress] The total is 0 if unknown.
 */

export class Api {
  #identity;

  /** @param {{ token: string }} identity */
  constructor(identity) {
    this.#identity = identity;
  }

  /** @param {string} path */
  async json(path) {
    return JSON.parse(await (await this.#request("GET", path)).text());
  }

  /**
   * @param {Rect | null} rect Null for the whole world.
   * @param {Watch} [watch]
   */
  pattern(rect, watch) {
    const query = rect ? `?x=${rect.x}&y=${rect.y}&width=${rect.width}&height=${rect.height}` : "";
    return this.#request("GET", `api/pattern${query}`, null, watch);
  }

  /**
   * @param {Blob} file
   * @param {string} name Whom the feed credits.
   * @param {Watch} watch
   * @returns {Promise<import("./connection.js").Reply>}
   */
  async open(file, name, watch) {
    const path = `api/pattern?name=${encodeURIComponent(name)}`;
    return JSON.parse(await (await this.#request("PUT", path, file, watch)).text());
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {Blob | null} body
   * @param {Watch} watch
   * @returns {Promise<Blob>} Rejects with the cause of a refusal.
   */
  async #request(method, path, body = null, { signal, progress } = {}) {
    const request = new XMLHttpRequest();
    request.open(method, path);
    request.responseType = "blob";
    const { token } = this.#identity;
    if (token) request.setRequestHeader("Authorization", `Bearer ${token}`);
    (body ? request.upload : request).onprogress = ({ loaded, total }) => progress?.(loaded, total);
    signal?.addEventListener("abort", () => request.abort());
    await new Promise((resolve) => {
      request.onloadend = resolve;
      request.send(body);
    });

    if (request.status === 200) return request.response;
    if (request.status === 0)
      throw new Error(signal?.aborted ? "cancelled" : "no answer from the server");
    if (request.response.type === "application/json") {
      throw new Error(JSON.parse(await request.response.text()).error);
    }
    throw new Error(`the server answered ${request.status} ${request.statusText}`);
  }
}
