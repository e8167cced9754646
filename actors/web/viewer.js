// Shows meshes, seen by a camera that the user moves. The camera and the meshes outlast the
// canvas, which is replaced when the browser takes its graphics context away.

import { box, element, note } from "./dom.js";
import { IDENTITY } from "./vectors.js";
import { OrbitCamera } from "./viewer-camera.js";
import { framingOf } from "./viewer-framing.js";
import { onClickWithoutDrag, steerCamera } from "./viewer-input.js";
import { pick } from "./viewer-picking.js";
import { Renderer } from "./viewer-renderer.js";
import { Walker } from "./viewer-walker.js";

/** @import { Mesh } from "./glb.js" */
/** @import { Pose } from "./viewer-camera.js" */
/** @import { Pick } from "./viewer-picking.js" */
/** @import { Model, Style } from "./viewer-renderer.js" */

const NEW_CONTEXT_MS = 1000;
const DESCRIPTION =
  "The mesh. Arrow keys turn it, and pan it with Shift. Plus and minus zoom, and Home resets.";
export const HOW_TO_ORBIT =
  "Drag or use the arrow keys to turn, and hold Shift or use two fingers to pan. Scroll, pinch, " +
  "+ or − zooms, and Home resets.";
export const HOW_TO_WALK =
  "Drag to look around, and scroll or pinch to go forward. The arrow keys or W, A, S and D walk, " +
  "Shift runs, E and Q go up and down, and Home resets.";

export class Viewer {
  stage = box("stage");
  /**
   * Called after a click on a model.
   * @type {((pick: Pick, event: MouseEvent) => void) | null}
   */
  onPick = null;
  /** @type {Model[]} */
  #models = [];
  /** @type {Style} */
  #style = { wireframe: false, color: true };
  #orbitCamera = new OrbitCamera();
  #walker = new Walker();
  /** @type {OrbitCamera | Walker} */
  #camera = this.#orbitCamera;
  /** @type {Renderer | null} */
  #renderer = null;
  #frameRequest = 0;
  #lifetime;

  /** @param {AbortSignal} lifetime Frees the graphics memory. */
  constructor(lifetime) {
    this.#lifetime = lifetime;
    this.#replaceCanvas();
    const resizeObserver = new ResizeObserver(() => this.#requestDraw());
    resizeObserver.observe(this.stage);
    lifetime.addEventListener("abort", () => {
      resizeObserver.disconnect();
      this.#renderer?.free();
      this.#renderer = null;
    });
  }

  /** It cannot while the browser gives it no graphics context. */
  get canDraw() {
    return this.#renderer !== null;
  }

  /**
   * A camera that has been moved stays where it is.
   * @param {Mesh} mesh
   * @param {Mesh | null} unlitTwin The same parts with their colours before the bake.
   */
  show(mesh, unlitTwin) {
    if (mesh.parts.length > 0) {
      this.#orbitCamera.setHome(framingOf(mesh));
    }
    this.showModels([{ mesh, unlitTwin, matrices: [IDENTITY] }]);
  }

  /** @param {Model[]} models */
  showModels(models) {
    this.#models = models;
    this.#renderer?.upload(models);
    this.#requestDraw();
  }

  /** @param {{ orbit: Pose, walk: Pose }} homes A camera that has been moved stays where it is. */
  setHomes({ orbit, walk }) {
    this.#orbitCamera.setHome(orbit);
    this.#walker.setHome(walk);
  }

  /** @param {boolean} isWalking */
  setWalking(isWalking) {
    this.#camera = isWalking ? this.#walker : this.#orbitCamera;
    this.#requestDraw();
  }

  clear() {
    this.show({ parts: [] }, null);
  }

  /** @param {Style} style */
  setStyle(style) {
    if (style.wireframe !== this.#style.wireframe || style.color !== this.#style.color) {
      this.#style = style;
      this.#requestDraw();
    }
  }

  resetCamera() {
    this.#camera.reset();
    this.#requestDraw();
  }

  #replaceCanvas() {
    const hadFocus = this.stage.contains(document.activeElement);
    const canvas = element("canvas", { tabIndex: 0, role: "img", ariaLabel: DESCRIPTION });
    // A preserved buffer lets the picture be saved or read after it is shown.
    const gl = canvas.getContext("webgl2", { preserveDrawingBuffer: true });
    if (!gl) {
      this.stage.replaceChildren(note("The browser gives this page no WebGL 2 to draw with."));
      this.#replaceCanvasSoon();
      return;
    }
    canvas.addEventListener("webglcontextlost", () => this.#replaceCanvasSoon());
    steerCamera(
      canvas,
      () => this.#camera,
      () => this.#requestDraw(),
    );
    onClickWithoutDrag(canvas, (event) => {
      const picked = this.onPick && pick(this.#models, this.#camera.pose, canvas, event);
      if (picked) {
        this.onPick?.(picked, event);
      }
    });
    this.stage.replaceChildren(canvas);
    if (hadFocus) {
      canvas.focus({ preventScroll: true });
    }
    this.#renderer = new Renderer(canvas, gl);
    this.#renderer.upload(this.#models);
    this.#requestDraw();
  }

  /** A browser need not ever restore a context, so a new one is asked for instead. */
  #replaceCanvasSoon() {
    this.#renderer = null;
    setTimeout(() => {
      if (!this.#lifetime.aborted) {
        this.#replaceCanvas();
      }
    }, NEW_CONTEXT_MS);
  }

  #requestDraw() {
    cancelAnimationFrame(this.#frameRequest);
    this.#frameRequest = requestAnimationFrame(() =>
      this.#renderer?.draw(this.#camera.pose, this.#style),
    );
  }
}
