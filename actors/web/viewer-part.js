// One part of a mesh in graphics memory.

import { sphereAround } from "./viewer-framing.js";
import { ATTRIBUTES } from "./viewer-program.js";

/** @import { Decal, Part } from "./glb.js" */

/** A triangle's three edges, as pairs of its corners. */
const EDGE_CORNERS = [0, 1, 1, 2, 2, 0];

export class UploadedPart {
  /** @type {WebGLBuffer[]} */
  #buffers = [];
  /**
   * Uploaded when the wireframe is first drawn.
   * @type {WebGLBuffer | undefined}
   */
  #edgeBuffer;
  /** @type {WebGLTexture | null} */
  #texture = null;
  #faceBuffer;
  #vertexArray;
  #gl;
  #part;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {Part} part
   * @param {Part | undefined} unlitPart Ignored unless it has as many vertices as `part`.
   */
  constructor(gl, part, unlitPart) {
    this.#gl = gl;
    this.#part = part;
    this.#vertexArray = gl.createVertexArray();
    gl.bindVertexArray(this.#vertexArray);

    const unlitFits = unlitPart?.colors.length === part.colors.length;
    this.#uploadAttribute(ATTRIBUTES.position, part.positions);
    this.#uploadAttribute(ATTRIBUTES.normal, part.normals);
    this.#uploadAttribute(ATTRIBUTES.litColor, part.colors);
    this.#uploadAttribute(ATTRIBUTES.unlitColor, unlitFits ? unlitPart.colors : part.colors);
    this.#faceBuffer = this.#upload(gl.ELEMENT_ARRAY_BUFFER, part.indices);
    if (part.decal) {
      this.#uploadDecal(part.decal);
    }
  }

  get hasDecal() {
    return this.#texture !== null;
  }

  get transparent() {
    return this.#part.transparent;
  }

  get center() {
    return sphereAround(this.#part).center;
  }

  drawFaces() {
    const gl = this.#gl;
    gl.bindVertexArray(this.#vertexArray);
    gl.depthMask(!this.transparent);
    gl.bindTexture(gl.TEXTURE_2D, this.#texture);
    if (this.#part.twoSided) {
      gl.disable(gl.CULL_FACE);
    } else {
      gl.enable(gl.CULL_FACE);
    }
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, this.#faceBuffer);
    gl.drawElements(gl.TRIANGLES, this.#part.indices.length, gl.UNSIGNED_SHORT, 0);
  }

  drawEdges() {
    const gl = this.#gl;
    const indices = this.#part.indices;
    gl.bindVertexArray(this.#vertexArray);
    gl.depthMask(false);
    this.#edgeBuffer ??= this.#upload(gl.ELEMENT_ARRAY_BUFFER, edgeIndices(indices));
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, this.#edgeBuffer);
    gl.drawElements(gl.LINES, 2 * indices.length, gl.UNSIGNED_SHORT, 0);
  }

  free() {
    this.#gl.deleteVertexArray(this.#vertexArray);
    for (const buffer of this.#buffers) {
      this.#gl.deleteBuffer(buffer);
    }
    this.#gl.deleteTexture(this.#texture);
  }

  /** @param {Decal} decal */
  #uploadDecal({ picture, uvs, repeats: [repeatsInU, repeatsInV] }) {
    const gl = this.#gl;
    this.#uploadAttribute(ATTRIBUTES.uv, uvs);
    this.#texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, this.#texture);
    gl.texImage2D(gl.TEXTURE_2D, /* level */ 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, picture);
    gl.generateMipmap(gl.TEXTURE_2D);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, repeatsInU ? gl.REPEAT : gl.CLAMP_TO_EDGE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, repeatsInV ? gl.REPEAT : gl.CLAMP_TO_EDGE);
  }

  /**
   * @param {{ location: number, components: number }} attribute
   * @param {Float32Array} values
   */
  #uploadAttribute({ location, components }, values) {
    const gl = this.#gl;
    this.#upload(gl.ARRAY_BUFFER, values);
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, components, gl.FLOAT, /* normalized */ false, 0, 0);
  }

  /**
   * Leaves the new buffer bound to `target`.
   * @param {GLenum} target
   * @param {Float32Array | Uint16Array} values
   */
  #upload(target, values) {
    const gl = this.#gl;
    const buffer = gl.createBuffer();
    gl.bindBuffer(target, buffer);
    gl.bufferData(target, values, gl.STATIC_DRAW);
    this.#buffers.push(buffer);
    return buffer;
  }
}

/**
 * @param {Uint16Array} triangleIndices
 * @returns {Uint16Array} Both ends of each edge of each triangle.
 */
function edgeIndices(triangleIndices) {
  const ends = new Uint16Array(2 * triangleIndices.length);
  let filled = 0;
  for (let firstCorner = 0; firstCorner < triangleIndices.length; firstCorner += 3) {
    for (const corner of EDGE_CORNERS) {
      ends[filled] = triangleIndices[firstCorner + corner] ?? 0;
      filled += 1;
    }
  }
  return ends;
}
