// Loads the meshes of a property, a few at a time, and keeps those that are still wanted.

import { readGlb, trianglesOf } from "./glb.js";
import { RequestFailure } from "./request.js";

/** @import { Mesh } from "./glb.js" */

/** @typedef {(url: string, signal: AbortSignal) => Promise<ArrayBuffer>} FetchFile */

const AT_ONCE = 2;
const RETRY_MS = 4000;
/** That is about 500 MB, and a browser may give a page no more. */
const MAX_TRIANGLES = 8_000_000;

export class SceneLoader {
  /**
   * By their addresses. Null for one that the server has refused for good.
   * @type {Map<string, Mesh | null>}
   */
  meshes = new Map();
  /** Whether the last request has failed, and is made again. */
  isRetrying = false;
  #triangles = 0;
  #attempt = new AbortController();
  #fetchFile;
  #lifetime;
  #onProgress;

  /**
   * @param {FetchFile} fetchFile
   * @param {AbortSignal} lifetime
   * @param {() => void} onProgress
   */
  constructor(fetchFile, lifetime, onProgress) {
    this.#fetchFile = fetchFile;
    this.#lifetime = lifetime;
    this.#onProgress = onProgress;
  }

  /** If so, no more meshes are loaded. */
  get isFull() {
    return this.#triangles > MAX_TRIANGLES;
  }

  /** @param {string[]} urls In the order in which they are loaded. */
  want(urls) {
    this.#attempt.abort();
    this.#attempt = new AbortController();
    const wanted = new Set(urls);
    for (const [url, mesh] of this.meshes) {
      if (!wanted.has(url) || !mesh) {
        this.meshes.delete(url);
        this.#triangles -= trianglesOf(mesh);
      }
    }
    const missing = urls.filter((url) => !this.meshes.has(url)).reverse();
    const signal = AbortSignal.any([this.#lifetime, this.#attempt.signal]);
    for (let lane = 0; lane < AT_ONCE; lane += 1) {
      this.#loadAll(missing, signal);
    }
  }

  /**
   * @param {string[]} missing The next is the last. It is shared with the other lanes.
   * @param {AbortSignal} signal
   */
  async #loadAll(missing, signal) {
    for (let url = missing.pop(); url && !this.isFull; url = missing.pop()) {
      const mesh = await this.#load(url, signal);
      if (signal.aborted) {
        return;
      }
      this.isRetrying = mesh === undefined;
      if (mesh === undefined) {
        this.#onProgress();
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        missing.push(url);
      } else {
        this.meshes.set(url, mesh);
        this.#triangles += trianglesOf(mesh);
        this.#onProgress();
      }
    }
  }

  /**
   * Undefined if another try may help, and null if none would.
   * @param {string} url
   * @param {AbortSignal} signal
   */
  async #load(url, signal) {
    try {
      return await readGlb(await this.#fetchFile(url, signal));
    } catch (error) {
      return error instanceof RequestFailure && !error.isLasting ? undefined : null;
    }
  }
}
