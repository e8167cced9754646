// What every page has: a title, parts that load themselves, and a banner that says when they cannot.

import { element, note } from "./dom.js";
import { Loader } from "./loader.js";
import { patch } from "./patch.js";

/** @import { Source } from "./loader.js" */

export class Page {
  #heading = element("h1");
  #banner = element("p", { id: "trouble", role: "status" });
  /** @type {{ trouble: string, loadedAt: Date | null }[]} */
  #loaders = [];
  #main;

  /**
   * @param {HTMLElement} main
   * @param {AbortSignal} lifetime Aborted when the page is left, which ends its requests and timers.
   */
  constructor(main, lifetime) {
    this.#main = main;
    this.lifetime = lifetime;
  }

  /**
   * @param {string} title
   * @param {...Node} content
   */
  show(title, ...content) {
    this.setTitle(title);
    this.#main.replaceChildren(this.#heading, this.#banner, ...content);
  }

  /** @param {string} title */
  setTitle(title) {
    document.title = `${title} – UGC server`;
    patch(this.#heading, title);
  }

  /**
   * Fills the source's region from now on.
   * @template Data
   * @param {Source<Data>} source
   */
  keepLoading(source) {
    source.region.replaceChildren(note("Loading…"));
    const loader = this.loaderFor(source);
    loader.loadAnew();
    return loader;
  }

  /**
   * It does nothing until it is told to.
   * @template Data
   * @param {Source<Data>} source
   */
  loaderFor(source) {
    const loader = new Loader(source, this.lifetime, () => this.#updateBanner());
    this.#loaders.push(loader);
    return loader;
  }

  #updateBanner() {
    const troubled = this.#loaders.filter((loader) => loader.trouble);
    if (troubled.length === 0) {
      patch(this.#banner);
      return;
    }
    const sentences = [...new Set(troubled.map((loader) => loader.trouble)), "Still trying."];
    const times = troubled.flatMap((loader) => loader.loadedAt?.getTime() ?? []);
    if (times.length > 0) {
      const oldest = new Date(Math.min(...times)).toLocaleTimeString();
      sentences.push(`What is dimmed is stale: it dates from ${oldest}.`);
    }
    patch(this.#banner, sentences.join(" "));
  }
}
