// The sliders that try other icon settings on an item, and the ini lines that would keep them.

import * as api from "./api.js";
import { box, element, link, note } from "./dom.js";
import { hasMesh } from "./item-downloads.js";
import { patch } from "./patch.js";

/** @import { Page } from "./page.js" */

/** While a slider moves, a preview is asked for when it has rested this long. */
const REST_MS = 80;
/** A slider has at least this many steps, each a power of ten. */
const MIN_STEPS = 100;
const HAS_PRESET =
  "This item has a preset from the dashboard. That wins over the settings, and is not in this preview.";
const POSE_KEY = /^icon_(model_)?(yaw|pitch|roll)$/;
const POSE_IS_FIXED =
  "Unless the angles of the camera and the model are the default ones, no long or flat model is " +
  "turned to fill the picture.";
const BUILDS_KEY = /^modular_/;

export class IconTrial {
  #sliders = box("sliders");
  #picture = element("canvas", { className: "icon", role: "img", ariaLabel: "The preview" });
  #pictureNote = element("p", { className: "quiet", role: "status" });
  #presetNote = element("p", { className: "notice", hidden: true }, HAS_PRESET);
  #lines = box("");
  /** @type {api.IconParameter[]} */
  #parameters = [];
  /**
   * The values that differ from those in force, by key.
   * @type {Map<string, string>}
   */
  #changes = new Map();
  #restTimer = 0;
  #previewLoader;

  /**
   * @param {Page} page
   * @param {api.ItemKey} key
   */
  constructor(page, key) {
    const preview = box("preview", this.#picture, this.#pictureNote);
    this.#previewLoader = page.loaderFor({
      region: this.#picture,
      load: (signal) => fetchPreview(key, this.#changes, signal),
      show: (picture) => this.#showPicture(picture),
      showFailure: (message) => this.#showNoPicture(message),
      waitsForWorker: true,
    });
    const parameterLoader = page.loaderFor({
      region: this.#sliders,
      load: (signal) => api.iconParameters(key, signal),
      show: ({ parameters }) => this.#showSliders(parameters),
    });

    const reset = element("button", { type: "button", name: "reset-sliders" }, "Reset the sliders");
    reset.onclick = () => {
      this.#changes.clear();
      parameterLoader.loadAnew();
    };
    this.root = element(
      "details",
      { className: "card", id: "icon-trial" },
      element("summary", {}, "Try other icon settings"),
      this.#presetNote,
      box("trial", preview, this.#sliders),
      this.#lines,
      box("bar", reset),
    );
    // Nothing is drawn unasked.
    this.root.ontoggle = () =>
      this.root.open ? parameterLoader.loadAnew() : this.#previewLoader.stop();
  }

  /** @param {api.Item} item */
  update(item) {
    this.root.hidden = !hasMesh(item);
    this.#presetNote.hidden = !item.hasIconPreset;
  }

  /** @param {api.IconParameter[]} parameters */
  #showSliders(parameters) {
    this.#parameters = parameters;
    this.#sliders.replaceChildren(...parameters.map((parameter) => this.#slider(parameter)));
    this.#followChanges();
  }

  /** @param {api.IconParameter} parameter */
  #slider({ key, help, least, most, value }) {
    const step = 10 ** Math.floor(Math.log10((most - least) / MIN_STEPS));
    const shownValue = this.#changes.get(key) ?? String(value);
    const output = element("span", {}, shownValue);
    const input = element("input", {
      type: "range",
      name: key,
      min: String(least),
      max: String(most),
      step: String(step),
      value: shownValue,
    });
    input.oninput = () => {
      // The value in force may lie between two steps, and the nearer one stands for it.
      if (Math.abs(input.valueAsNumber - value) <= step / 2) {
        this.#changes.delete(key);
      } else {
        this.#changes.set(key, input.value);
      }
      output.replaceChildren(this.#changes.get(key) ?? String(value));
      this.#followChanges();
    };
    const helpText = element("span", { className: "quiet" }, help);
    return element(
      "label",
      { className: "slider" },
      element("code", {}, key),
      output,
      input,
      helpText,
    );
  }

  #followChanges() {
    patch(this.#lines, ...iniLines(this.#parameters, this.#changes));
    patch(this.#pictureNote, "Drawing…");
    // A picture that is on its way is of other values.
    this.#previewLoader.stop();
    clearTimeout(this.#restTimer);
    this.#restTimer = setTimeout(() => this.#previewLoader.loadAnew(), REST_MS);
  }

  /** @param {ImageBitmap} picture */
  #showPicture(picture) {
    this.#picture.width = picture.width;
    this.#picture.height = picture.height;
    this.#picture.getContext("2d")?.drawImage(picture, 0, 0);
    patch(this.#pictureNote, "Preview");
  }

  /** @param {string} reason */
  #showNoPicture(reason) {
    this.#picture.getContext("2d")?.reset();
    patch(this.#pictureNote, reason);
  }
}

/**
 * @param {api.ItemKey} key
 * @param {Map<string, string>} changes
 * @param {AbortSignal} signal
 */
async function fetchPreview(key, changes, signal) {
  const png = await api.itemFile(key, `preview.png?${new URLSearchParams([...changes])}`, signal);
  return createImageBitmap(new Blob([png]));
}

/**
 * @param {api.IconParameter[]} parameters
 * @param {Map<string, string>} changes
 */
function iniLines(parameters, changes) {
  const changed = parameters.filter(({ key }) => changes.has(key));
  if (changed.length === 0) {
    return [note("Move a slider to get the lines for ugcconfig.ini. Nothing is saved here.")];
  }
  const lines = changed.map(({ key }) => `${key}=${changes.get(key)}`);
  const alreadySet = changed.filter(({ source }) => source !== "default");
  const places = alreadySet.map(({ key, source }) => `${key} (${source})`).join(", ");
  const isForBuildsOnly = changed.every(({ key }) => BUILDS_KEY.test(key));
  const fixesPose = changed.some(({ key }) => POSE_KEY.test(key));
  return [
    element(
      "p",
      {},
      isForBuildsOnly ? "To give all cars and rockets this look" : "To give all icons this look",
      ", put these lines in ugcconfig.ini, reload the ",
      link("#/settings", "settings"),
      ", and update the outdated items on the ",
      link("#/", "overview"),
      ".",
    ),
    element("pre", { id: "ini-lines" }, lines.join("\n")),
    fixesPose ? note(POSE_IS_FIXED) : null,
    places
      ? note(`Change these where they are set now, as the first value counts: ${places}.`)
      : null,
  ];
}
