// The one way in which a part of a page gets its content: it is loaded, kept fresh, and asked for
// again after a failure.

import { note } from "./dom.js";
import { patch } from "./patch.js";
import { messageOf, RequestFailure } from "./request.js";

const RETRY_MS = 2000;
/** After this long without an answer, what is shown counts as stale. */
const SLOW_MS = 4000;
const SLOW_MESSAGE = "The server is slow to answer.";

/**
 * @template Data
 * @typedef {object} Source
 * @property {HTMLElement} region It is dimmed while its content is not the latest.
 * @property {(signal: AbortSignal) => Promise<Data>} load
 * @property {(data: Data) => void} show
 * @property {() => number} [refreshMs] Without it, the content is loaded once.
 * @property {(message: string, error: unknown) => void} [showFailure] For when there is no content
 *   to keep. By default the region gets a note.
 * @property {boolean} [waitsForWorker] If so, a slow answer is no sign of trouble.
 */

/** @template Data */
export class Loader {
  /** Why the content is not fresh. Empty if it is, or if the server has refused it for good. */
  trouble = "";
  /**
   * Null while the region shows nothing that answers the present question.
   * @type {Date | null}
   */
  loadedAt = null;

  #attempt = new AbortController();
  #nextTimer = 0;
  #slowTimer = 0;
  #waitsUntilVisible = false;
  #source;
  #lifetime;
  #onTroubleChange;

  /**
   * @param {Source<Data>} source
   * @param {AbortSignal} lifetime
   * @param {() => void} onTroubleChange
   */
  constructor(source, lifetime, onTroubleChange) {
    this.#source = source;
    this.#lifetime = lifetime;
    this.#onTroubleChange = onTroubleChange;
    lifetime.addEventListener("abort", () => this.stop());
    const catchUp = () => {
      if (this.#waitsUntilVisible) {
        this.refresh();
      }
    };
    document.addEventListener("visibilitychange", catchUp, { signal: lifetime });
  }

  /** For a new question, which what is shown does not answer. */
  loadAnew() {
    this.loadedAt = null;
    this.#source.region.ariaBusy = "true";
    this.refresh();
  }

  /** Asks the same question again, now. */
  async refresh() {
    this.#cancel();
    if (this.#lifetime.aborted) {
      return;
    }
    this.#attempt = new AbortController();
    const signal = this.#attempt.signal;
    if (!this.#source.waitsForWorker) {
      this.#slowTimer = setTimeout(() => this.#setTrouble(this.trouble || SLOW_MESSAGE), SLOW_MS);
    }
    try {
      const data = await this.#source.load(signal);
      signal.throwIfAborted();
      this.#source.show(data);
      this.loadedAt = new Date();
      this.#finish("", this.#source.refreshMs?.());
    } catch (error) {
      if (!signal.aborted) {
        this.#fail(error);
      }
    }
  }

  /** Drops the request that is under way, and makes no other until told to. */
  stop() {
    this.#cancel();
    this.#finish("", undefined);
  }

  #cancel() {
    this.#attempt.abort();
    clearTimeout(this.#nextTimer);
    clearTimeout(this.#slowTimer);
    this.#waitsUntilVisible = false;
  }

  /** @param {unknown} error */
  #fail(error) {
    const message = messageOf(error);
    const isLasting = !(error instanceof RequestFailure) || error.isLasting;
    if (isLasting) {
      this.loadedAt = null;
      this.#showFailure(message, error);
      this.#finish("", this.#source.refreshMs?.());
      return;
    }
    if (!this.loadedAt) {
      this.#showFailure("Not loaded yet.", error);
    }
    this.#finish(message, RETRY_MS);
  }

  /**
   * @param {string} message
   * @param {unknown} error
   */
  #showFailure(message, error) {
    if (this.#source.showFailure) {
      this.#source.showFailure(message, error);
    } else {
      patch(this.#source.region, note(message));
    }
  }

  /**
   * @param {string} trouble
   * @param {number | undefined} nextMs
   */
  #finish(trouble, nextMs) {
    clearTimeout(this.#slowTimer);
    this.#source.region.ariaBusy = null;
    this.#setTrouble(trouble);
    if (nextMs !== undefined) {
      this.#nextTimer = setTimeout(() => this.#refreshIfVisible(), nextMs);
    }
  }

  #refreshIfVisible() {
    if (document.hidden) {
      this.#waitsUntilVisible = true;
    } else {
      this.refresh();
    }
  }

  /** @param {string} trouble */
  #setTrouble(trouble) {
    this.trouble = trouble;
    this.#source.region.classList.toggle("stale", trouble !== "" && this.loadedAt !== null);
    this.#onTroubleChange();
  }
}
