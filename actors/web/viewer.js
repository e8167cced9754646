// Draws a mesh in WebGL 2, seen by a camera that orbits it.

import { boundingSphere, OrbitCamera } from "./viewer-camera.js";
import { steerCamera } from "./viewer-input.js";
import { UploadedPart } from "./viewer-part.js";
import { Program } from "./viewer-program.js";

/** @import { Part } from "./glb.js" */

/**
 * What is shown of the mesh.
 * @typedef {object} Style
 * @property {boolean} wireframe The triangles' edges, over the faces.
 * @property {boolean} color The bricks' colours. Without them the mesh is grey.
 * @property {boolean} light The baked light.
 */

export class Viewer {
  /** @type {UploadedPart[]} */
  #parts = [];
  /** @type {Style} */
  #style = { wireframe: false, color: true, light: true };
  #sphere = { center: [0, 0, 0], radius: 1 };
  #camera = new OrbitCamera();
  #frameRequest = 0;
  #canvas;
  #gl;
  #program;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {AbortSignal} signal Frees the graphics memory.
   * @returns {Viewer | null} Null in a browser without WebGL 2.
   */
  static create(canvas, signal) {
    // A preserved buffer lets the picture be saved or read after it is shown.
    const gl = canvas.getContext("webgl2", { preserveDrawingBuffer: true });
    if (!gl) {
      return null;
    }
    return new Viewer(canvas, gl, signal);
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {WebGL2RenderingContext} gl
   * @param {AbortSignal} signal
   */
  constructor(canvas, gl, signal) {
    this.#canvas = canvas;
    this.#gl = gl;
    this.#program = new Program(gl);
    steerCamera(canvas, this.#camera, () => this.#requestDraw());

    const resizeObserver = new ResizeObserver(() => this.#requestDraw());
    resizeObserver.observe(canvas);
    signal.addEventListener("abort", () => {
      resizeObserver.disconnect();
      this.clear();
    });
  }

  /**
   * @param {Part[]} parts
   * @param {Part[]} unlitParts The same parts with their colours before the bake, or none.
   */
  show(parts, unlitParts) {
    for (const part of this.#parts) {
      part.free();
    }
    this.#parts = parts.map((part, index) => new UploadedPart(this.#gl, part, unlitParts[index]));
    this.#sphere = boundingSphere(parts);
    this.#requestDraw();
  }

  clear() {
    this.show([], []);
  }

  /** @param {Style} style */
  setStyle(style) {
    this.#style = style;
    this.#requestDraw();
  }

  #requestDraw() {
    cancelAnimationFrame(this.#frameRequest);
    this.#frameRequest = requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    const width = this.#canvas.clientWidth * devicePixelRatio || 1;
    const height = this.#canvas.clientHeight * devicePixelRatio || 1;
    this.#beginFrame(width, height);
    this.#program.use({
      sphere: this.#sphere,
      rotation: this.#camera.rotation(),
      distance: this.#camera.distance,
      lensScale: this.#camera.lensScale(width, height),
      showsColor: this.#style.color,
      showsLight: this.#style.light,
    });

    const parts = this.#partsInDrawingOrder();
    this.#program.shadeFaces();
    for (const part of parts) {
      part.drawFaces();
    }
    if (this.#style.wireframe) {
      this.#program.shadeEdges();
      for (const part of parts) {
        part.drawEdges();
      }
    }
  }

  /**
   * @param {number} width In the screen's own pixels.
   * @param {number} height
   */
  #beginFrame(width, height) {
    const gl = this.#gl;
    this.#canvas.width = width;
    this.#canvas.height = height;
    gl.viewport(0, 0, this.#canvas.width, this.#canvas.height);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);

    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.CULL_FACE);
    // The fragment shader has already multiplied each colour by its alpha.
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    // Faces are pushed back a little, so that they do not hide their own edges.
    gl.enable(gl.POLYGON_OFFSET_FILL);
    gl.polygonOffset(1, 1);
  }

  /** Glass goes last and from the back, which works because each brick is a part of its own. */
  #partsInDrawingOrder() {
    const towardsEye = this.#camera.towardsEye();
    const opaque = this.#parts.filter((part) => !part.transparent);
    const glass = this.#parts.filter((part) => part.transparent);
    glass.sort((a, b) => a.centerAlong(towardsEye) - b.centerAlong(towardsEye));
    return [...opaque, ...glass];
  }
}
