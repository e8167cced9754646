// Draws a mesh on one canvas, in WebGL 2.

import { axesOf, clipPlanes, lensScale } from "./viewer-camera.js";
import { boxAround, sphereAround } from "./viewer-framing.js";
import { UploadedPart } from "./viewer-part.js";
import { Program } from "./viewer-program.js";

/** @import { Mesh } from "./glb.js" */
/** @import { Vector } from "./vectors.js" */
/** @import { Pose } from "./viewer-camera.js" */

/**
 * What is shown of the mesh.
 * @typedef {object} Style
 * @property {boolean} wireframe The triangles' edges, over the faces.
 * @property {boolean} color The bricks' colours. Without them the mesh is grey.
 */

export class Renderer {
  /** @type {UploadedPart[]} */
  #parts = [];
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
   * @param {Mesh} mesh
   * @param {Mesh | null} unlitTwin
   */
  upload({ parts }, unlitTwin) {
    for (const part of this.#parts) {
      part.free();
    }
    this.#parts = parts.map(
      (part, index) => new UploadedPart(this.#gl, part, unlitTwin?.parts[index]),
    );
    this.#sphere = sphereAround(boxAround(parts));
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
      lensScale: lensScale(width, height),
      showsColor: style.color,
    });

    const parts = this.#partsInDrawingOrder(towardsEye);
    for (const part of parts) {
      this.#program.shadeFaces(style.color && part.hasDecal);
      part.drawFaces();
    }
    if (style.wireframe) {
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
  #partsInDrawingOrder(towardsEye) {
    const opaque = this.#parts.filter((part) => !part.transparent);
    const glass = this.#parts.filter((part) => part.transparent);
    glass.sort((a, b) => a.centerAlong(towardsEye) - b.centerAlong(towardsEye));
    return [...opaque, ...glass];
  }
}
