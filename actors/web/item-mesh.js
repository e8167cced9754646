// The card that shows an item's mesh in 3D, with the controls that choose what is shown.

import * as api from "./api.js";
import { box, card, element, label, messageOf, note, select } from "./dom.js";
import { count } from "./format.js";
import { readGlb } from "./glb.js";
import { Viewer } from "./viewer.js";

/** @import { Choice } from "./dom.js" */
/** @import { Part } from "./glb.js" */

const NEAREST_LEVEL = "0";
const HOW_TO_MOVE = "Drag or use the arrow keys to turn; scroll, pinch, + or − to zoom.";

/**
 * @param {api.Item} item
 * @param {AbortSignal} signal
 */
export function meshCard(item, signal) {
  const canvas = element("canvas", {
    tabIndex: 0,
    role: "img",
    ariaLabel: "The mesh. Arrow keys turn it, and plus and minus zoom.",
  });
  const viewer = Viewer.create(canvas, signal);
  if (!viewer) {
    return card("Mesh", note("This browser has no WebGL 2."));
  }

  const controls = new MeshControls(item, viewer, signal);
  controls.loadChosenMesh();
  return card("Mesh", canvas, controls.bar(), controls.caption);
}

class MeshControls {
  caption = element("p", { className: "quiet", id: "caption", role: "status" });
  #wireframe = element("input", { type: "checkbox", name: "wireframe" });
  #color = element("input", { type: "checkbox", name: "color", checked: true });
  #light = element("input", { type: "checkbox", name: "light", checked: true });
  #version;
  #level;
  #item;
  #viewer;
  #signal;
  /** Counts the loads, so that a slow one cannot replace the mesh of a later choice. */
  #latestLoad = 0;

  /**
   * @param {api.Item} item
   * @param {Viewer} viewer
   * @param {AbortSignal} signal
   */
  constructor(item, viewer, signal) {
    this.#item = item;
    this.#viewer = viewer;
    this.#signal = signal;
    this.#version = select("version", versionChoices(item));
    this.#level = select("level", levelChoices(item));

    for (const list of [this.#version, this.#level]) {
      list.onchange = () => this.loadChosenMesh();
    }
    for (const checkbox of [this.#wireframe, this.#color, this.#light]) {
      checkbox.onchange = () => this.#applyStyle();
    }
  }

  bar() {
    return box(
      "bar",
      label("Version", this.#version),
      label("Level", this.#level),
      label(this.#wireframe, "Wireframe"),
      label(this.#color, "Colour"),
      label(this.#light, "Baked light"),
    );
  }

  async loadChosenMesh() {
    this.#latestLoad += 1;
    const thisLoad = this.#latestLoad;
    this.#level.disabled = !this.#isBaked();
    this.#light.disabled = !this.#hasUnlitMesh();
    this.caption.textContent = "Loading…";

    try {
      const [parts, unlitParts] = await Promise.all([
        this.#fetchParts({ unlit: false }),
        this.#fetchUnlitParts(),
      ]);
      if (thisLoad === this.#latestLoad) {
        this.#viewer.show(parts, unlitParts);
        this.caption.textContent = `${count(countTriangles(parts))} triangles. ${HOW_TO_MOVE}`;
      }
    } catch (error) {
      if (thisLoad === this.#latestLoad) {
        this.#viewer.clear();
        this.caption.textContent = `There is no mesh to show: ${messageOf(error)}`;
      }
    }
  }

  #isBaked() {
    return this.#item.kind === "model" && this.#version.value !== "built";
  }

  /** Only the nearest level is also stored without its light. */
  #hasUnlitMesh() {
    return this.#isBaked() && this.#level.value === NEAREST_LEVEL;
  }

  /** Telling colour from light takes both meshes, but the lit one can be shown by itself. */
  async #fetchUnlitParts() {
    if (!this.#hasUnlitMesh()) {
      return [];
    }
    return this.#fetchParts({ unlit: true }).catch(() => []);
  }

  /** @param {{ unlit: boolean }} options */
  async #fetchParts({ unlit }) {
    const query = `version=${this.#version.value}&level=${this.#level.value}&unlit=${unlit}`;
    const path = `${api.itemPath(this.#item)}/model.glb?${query}`;
    const response = await api.request(path, { signal: this.#signal });
    return readGlb(await response.arrayBuffer());
  }

  #applyStyle() {
    this.#viewer.setStyle({
      wireframe: this.#wireframe.checked,
      color: this.#color.checked,
      light: this.#light.checked,
    });
  }
}

/**
 * @param {api.Item} item
 * @returns {Choice[]}
 */
function versionChoices(item) {
  const now = { value: "now", text: "Now" };
  if (item.kind !== "model") {
    // A car or rocket is assembled on request, so it needs no stored files.
    return [now];
  }

  const choices = [];
  if (item.stored) {
    choices.push(now);
  }
  if (item.hasPrevious) {
    choices.push({ value: "before", text: "Before" });
  }
  choices.push({ value: "built", text: "As built" });
  return choices;
}

/**
 * The API takes a level's place in the file, while people know it by its number in `lods`.
 * @param {api.Item} item
 * @returns {Choice[]}
 */
function levelChoices(item) {
  const levels = item.stats?.lods ?? [{ lod: 0 }];
  return levels.map((level, index) => ({ value: String(index), text: String(level.lod) }));
}

/** @param {Part[]} parts */
function countTriangles(parts) {
  return parts.reduce((sum, part) => sum + part.indices.length / 3, 0);
}
