// A whole property in 3D, with its controls. The console and the gallery both show it.

import { box, element, label, select } from "./dom.js";
import { count, counted } from "./format.js";
import { trianglesOf } from "./glb.js";
import { patch } from "./patch.js";
import { homesFor, withoutStrays } from "./scene-framing.js";
import { SceneLoader } from "./scene-loader.js";
import { HOW_TO_ORBIT, HOW_TO_WALK, Viewer } from "./viewer.js";
import { boxesOfCopies } from "./viewer-framing.js";

/** @import { FetchFile } from "./scene-loader.js" */
/** @import { Model } from "./viewer-renderer.js" */

/** @typedef {import("./openapi").components["schemas"]["Scene"]} Scene */
/** @typedef {Scene["meshes"][number]} SceneMesh */

/**
 * Counts of placed models, but for the last. A stray is among the shown or the marked too.
 * @typedef {Record<"shown" | "marked" | "refused" | "missing" | "strays" | "triangles", number>} Tally
 */

/** While meshes arrive, the picture is brought up to date no more often. */
const UPDATE_MS = 200;

const CAMERA_CHOICES = [
  { value: "orbit", text: "Orbit" },
  { value: "walk", text: "Walk through" },
];
const DETAIL_CHOICES = [
  { value: "near", text: "Full" },
  { value: "far", text: "Light" },
];

export class SceneView {
  /** Whether every model that can be shown is. */
  isComplete = false;
  #tally = emptyTally();
  #camera = select("camera", CAMERA_CHOICES);
  #detail = select("detail", DETAIL_CHOICES);
  #caption = element("p", { id: "caption", role: "status" });
  #help = element("p", { className: "quiet" });
  /** @type {Scene | null} */
  #scene = null;
  /** @type {Map<Model, SceneMesh>} */
  #shown = new Map();
  #hasChosenDetail = false;
  #updateTimer = 0;
  #helpOnClicks;
  #viewer;
  #loader;

  /**
   * @param {FetchFile} fetchFile
   * @param {AbortSignal} lifetime
   * @param {(modelId: string | undefined, event: MouseEvent) => void} [onPick] For a click on a
   *   model or a marker. A prebuilt model has no id.
   */
  constructor(fetchFile, lifetime, onPick) {
    this.#viewer = new Viewer(lifetime);
    this.#loader = new SceneLoader(fetchFile, lifetime, () => this.#updateSoon());
    this.#helpOnClicks = onPick ? " A click on a brick-built model opens it." : "";
    if (onPick) {
      this.#viewer.onPick = ({ model, copy }, event) => {
        const mesh = this.#shown.get(model);
        if (mesh && mesh.role !== "ground") {
          onPick(mesh.copies[copy]?.model, event);
        }
      };
    }
    this.#camera.onchange = () => {
      this.#followCamera();
      this.#viewer.stage.querySelector("canvas")?.focus({ preventScroll: true });
    };
    this.#detail.onchange = () => {
      this.#hasChosenDetail = true;
      this.#load();
    };
    const reset = element("button", { type: "button", name: "reset-view" }, "Reset view");
    reset.onclick = () => this.#viewer.resetCamera();

    const bar = box(
      "bar",
      label("Camera", this.#camera),
      label("Detail", this.#detail),
      reset,
      this.#caption,
    );
    this.root = box("", this.#viewer.stage, bar, this.#help);
    this.#followCamera();
  }

  get canDraw() {
    return this.#viewer.canDraw;
  }

  /** Whether the first view leaves out any of the property's models. */
  get hidesModels() {
    const { shown, marked, refused, missing, strays } = this.#tally;
    return marked + refused + missing + strays > 0 || (shown > 0 && !this.canDraw);
  }

  /** @param {Scene} scene */
  show(scene) {
    if (JSON.stringify(scene) === JSON.stringify(this.#scene)) {
      return;
    }
    this.#scene = scene;
    if (!this.#hasChosenDetail) {
      this.#detail.value = scene.isLarge ? "far" : "near";
    }
    this.#load();
  }

  #followCamera() {
    const isWalking = this.#camera.value === "walk";
    this.#viewer.setWalking(isWalking);
    patch(this.#help, (isWalking ? HOW_TO_WALK : HOW_TO_ORBIT) + this.#helpOnClicks);
  }

  /** @param {SceneMesh} mesh */
  #urlOf({ url, farUrl }) {
    return this.#detail.value === "far" ? (farUrl ?? url) : url;
  }

  #load() {
    this.#loader.want((this.#scene?.meshes ?? []).map((mesh) => this.#urlOf(mesh)));
    this.#update();
  }

  #updateSoon() {
    this.#updateTimer ||= setTimeout(() => {
      this.#updateTimer = 0;
      this.#update();
    }, UPDATE_MS);
  }

  #update() {
    const tally = emptyTally();
    this.#shown.clear();
    for (const sceneMesh of this.#scene?.meshes ?? []) {
      const mesh = this.#loader.meshes.get(this.#urlOf(sceneMesh));
      const copies = sceneMesh.copies.length;
      if (mesh) {
        this.#shown.set({ mesh, matrices: sceneMesh.copies.map((copy) => copy.matrix) }, sceneMesh);
      }
      if (sceneMesh.role === "marker") {
        tally.marked += copies;
      } else if (sceneMesh.role === "model") {
        tally[mesh ? "shown" : mesh === null ? "refused" : "missing"] += copies;
        tally.triangles += trianglesOf(mesh ?? null) * copies;
      }
    }
    this.isComplete = tally.missing === 0 || this.#loader.isFull;
    tally.strays = this.#frame();
    this.#tally = tally;
    patch(this.#caption, this.#captionFor(tally));
    this.#viewer.showModels([...this.#shown.keys()]);
  }

  /** The ground counts only while nothing stands on it. Returns how many strays are left out. */
  #frame() {
    const all = [...this.#shown.keys()];
    const standing = all.filter((model) => this.#shown.get(model)?.role !== "ground");
    const boxes = (standing.length > 0 ? standing : all).flatMap(boxesOfCopies);
    if (boxes.length === 0) {
      return 0;
    }
    const near = withoutStrays(boxes);
    const { clientWidth, clientHeight } = this.#viewer.stage;
    this.#viewer.setHomes(homesFor(near, clientWidth / clientHeight || 1));
    return boxes.length - near.length;
  }

  /** @param {Tally} tally */
  #captionFor({ shown, marked, refused, missing, strays, triangles }) {
    if (!this.isComplete) {
      const progress = `Loading: ${count(shown)} of ${counted(shown + refused + missing, "model", "models")}…`;
      return this.#loader.isRetrying
        ? `${progress} The server is busy or does not answer; still trying.`
        : progress;
    }
    const sentences = [`${counted(shown, "model", "models")}, ${count(triangles)} triangles.`];
    if (marked > 0) {
      sentences.push(
        `${counted(marked, "pink marker stands", "pink markers stand")} for what cannot be drawn.`,
      );
    }
    if (refused > 0) {
      sentences.push(`${count(refused)} could not be loaded.`);
    }
    if (missing > 0) {
      sentences.push(`${count(missing)} more would be too much for a browser.`);
    }
    if (strays > 0) {
      sentences.push(`${counted(strays, "lies", "lie")} far from the rest: zoom out to see that.`);
    }
    return sentences.join(" ");
  }
}

/** @returns {Tally} */
function emptyTally() {
  return { shown: 0, marked: 0, refused: 0, missing: 0, strays: 0, triangles: 0 };
}
