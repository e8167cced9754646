// Draws meshes on one canvas, in WebGL 2.

import { dot, placed } from "./vectors.js";
import { axesOf, clipPlanes, lensScale } from "./viewer-camera.js";
import { boxAround, boxesOfCopies, sphereAround } from "./viewer-framing.js";
import { UploadedPart } from "./viewer-part.js";
import { Program } from "./viewer-program.js";

/** @import { Mesh } from "./glb.js" */
/** @import { Matrix, Vector } from "./vectors.js" */
/** @import { Pose } from "./viewer-camera.js" */

/**
 * What is shown of the mesh.
 * @typedef {object} Style
 * @property {boolean} wireframe The triangles' edges, over the faces.
 * @property {boolean} color The bricks' colours. Without them the mesh is grey.
 */

/**
 * A mesh, and the places of its copies.
 * @typedef {object} Model
 * @property {Mesh} mesh
 * @property {Matrix[]} matrices
 * @property {Mesh | null} [unlitTwin] The same parts with their colours before the bake.
 */

/** @typedef {{ part: UploadedPart, matrix: Matrix }} DrawCall */

export class Renderer {
  /** @type {Map<Mesh, UploadedPart[]>} */
  #uploaded = new Map();
  /** @type {DrawCall[]} */
  #calls = [];
  #sphere = sphereAround(boxAround([]));
  #canvas;
  #gl;
  #program;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {WebGL2RenderingContext} gl
   */
  constructor(canvas, gl) {
    this.#canvas = canvas;
    this.#gl = gl;
    this.#program = new Program(gl);
  }

  /**
   * A mesh that it has already is not uploaded again.
   * @param {Model[]} models
   */
  upload(models) {
    const wanted = new Set(models.map((model) => model.mesh));
    for (const [mesh, parts] of this.#uploaded) {
      if (!wanted.has(mesh)) {
        parts.forEach((part) => part.free());
        this.#uploaded.delete(mesh);
      }
    }
    this.#calls = [];
    for (const model of models) {
      for (const part of this.#partsOf(model)) {
        model.matrices.forEach((matrix) => this.#calls.push({ part, matrix }));
      }
    }
    this.#sphere = sphereAround(boxAround(models.flatMap(boxesOfCopies)));
  }

  /** @param {Model} model */
  #partsOf({ mesh, unlitTwin }) {
    const parts =
      this.#uploaded.get(mesh) ??
      mesh.parts.map((part, index) => new UploadedPart(this.#gl, part, unlitTwin?.parts[index]));
    this.#uploaded.set(mesh, parts);
    return parts;
  }

  /** A browser allows only a few contexts at once. */
  free() {
    this.#gl.getExtension("WEBGL_lose_context")?.loseContext();
  }

  /**
   * @param {Pose} pose
   * @param {Style} style
   */
  draw(pose, style) {
    const width = this.#canvas.clientWidth * devicePixelRatio || 1;
    const height = this.#canvas.clientHeight * devicePixelRatio || 1;
    const { right, up, towardsEye } = axesOf(pose);
    this.#beginFrame(width, height);
    this.#program.use({
      target: pose.target,
      rotation: [...right, ...up, ...towardsEye],
      distance: pose.distance,
      clipPlanes: clipPlanes(pose, this.#sphere),
      lensScale: lensScale(pose, width, height),
      showsColor: style.color,
    });

    const calls = this.#callsInDrawingOrder(towardsEye);
    for (const { part, matrix } of calls) {
      this.#program.shadeFaces(style.color && part.hasDecal);
      this.#program.place(matrix);
      part.drawFaces();
    }
    if (style.wireframe) {
      this.#program.shadeEdges();
      for (const { part, matrix } of calls) {
        this.#program.place(matrix);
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
    // The fragment shader has already multiplied each colour by its alpha.
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    // Faces are pushed back a little, so that they do not hide their own edges.
    gl.enable(gl.POLYGON_OFFSET_FILL);
    gl.polygonOffset(1, 1);
  }

  /**
   * Glass goes last and from the back, which works because each brick is a part of its own.
   * @param {Vector} towardsEye
   */
  #callsInDrawingOrder(towardsEye) {
    const opaque = this.#calls.filter((call) => !call.part.transparent);
    const glass = this.#calls
      .filter((call) => call.part.transparent)
      .map((call) => ({
        ...call,
        nearness: dot(placed(call.matrix, call.part.center), towardsEye),
      }));
    glass.sort((a, b) => a.nearness - b.nearness);
    return [...opaque, ...glass];
  }
}
