// Shows a mesh, seen by a camera that the operator moves. The camera and the mesh outlast the
// canvas, which is replaced when the browser takes its graphics context away.

import { box, element, note } from "./dom.js";
import { OrbitCamera } from "./viewer-camera.js";
import { framingOf } from "./viewer-framing.js";
import { steerCamera } from "./viewer-input.js";
import { Renderer } from "./viewer-renderer.js";

/** @import { Mesh } from "./glb.js" */
/** @import { Style } from "./viewer-renderer.js" */

const NEW_CONTEXT_MS = 1000;
const DESCRIPTION =
  "The mesh. Arrow keys turn it, and pan it with Shift. Plus and minus zoom, and Home resets.";

export class Viewer {
  stage = box("stage");
  /** @type {Mesh} */
  #mesh = { parts: [] };
  /** @type {Mesh | null} */
  #unlitTwin = null;
  /** @type {Style} */
  #style = { wireframe: false, color: true };
  #camera = new OrbitCamera();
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

  /**
   * A camera that has been moved stays where it is.
   * @param {Mesh} mesh
   * @param {Mesh | null} unlitTwin The same parts with their colours before the bake.
   */
  show(mesh, unlitTwin) {
    this.#mesh = mesh;
    this.#unlitTwin = unlitTwin;
    if (mesh.parts.length > 0) {
      this.#camera.setHome(framingOf(mesh));
    }
    this.#renderer?.upload(mesh, unlitTwin);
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
    steerCamera(canvas, this.#camera, () => this.#requestDraw());
    this.stage.replaceChildren(canvas);
    if (hadFocus) {
      canvas.focus({ preventScroll: true });
    }
    this.#renderer = new Renderer(canvas, gl);
    this.#renderer.upload(this.#mesh, this.#unlitTwin);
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
