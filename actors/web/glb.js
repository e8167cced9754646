// Reads the GLB files that the server writes: tightly packed, and either one mesh with vertex
// colours or a node for each brick. It is no reader for glTF in general.

import { placeCopies } from "./glb-copies.js";

/** @import { Copy, Shape } from "./glb-copies.js" */

/**
 * One primitive of the mesh.
 * @typedef {object} Part
 * @property {Float32Array} positions Three numbers a vertex.
 * @property {Float32Array} normals Three numbers a vertex.
 * @property {Float32Array} colors Linear RGBA, four numbers a vertex.
 * @property {Uint16Array} indices Three a triangle.
 * @property {boolean} transparent
 * @property {number[]} min The lowest corner of the box around the positions.
 * @property {number[]} max The highest corner.
 */

/**
 * @typedef {object} Primitive
 * @property {{ POSITION: number, NORMAL: number, COLOR_0?: number }} attributes
 * @property {number} indices
 * @property {number} material
 */

/**
 * @typedef {object} GlbNode
 * @property {number} mesh
 * @property {number[]} [matrix] Only the nodes of single bricks have one.
 */

// A GLB file is a header, a chunk of JSON and a chunk of binary data. The header of each chunk
// begins with the length of its content.
const FILE_HEADER_BYTES = 12;
const CHUNK_HEADER_BYTES = 8;
const LITTLE_ENDIAN = true;

/**
 * @param {ArrayBuffer} file
 * @returns {Part[]} Those of a finished mesh are views of `file`, not copies.
 */
export function readGlb(file) {
  const glb = new Glb(file);
  const parts = [];
  const copies = [];
  for (const { mesh, matrix } of glb.nodes()) {
    for (const primitive of glb.primitives(mesh)) {
      if (matrix) {
        copies.push(glb.copy(primitive, matrix));
      } else {
        parts.push(glb.part(primitive));
      }
    }
  }
  return [...parts, ...placeCopies(copies)];
}

class Glb {
  #file;
  #json;
  #binaryStart;

  /** @param {ArrayBuffer} file */
  constructor(file) {
    const jsonStart = FILE_HEADER_BYTES + CHUNK_HEADER_BYTES;
    const jsonLength = new DataView(file).getUint32(FILE_HEADER_BYTES, LITTLE_ENDIAN);
    const jsonText = new TextDecoder().decode(new Uint8Array(file, jsonStart, jsonLength));
    this.#file = file;
    this.#json = JSON.parse(jsonText);
    this.#binaryStart = jsonStart + jsonLength + CHUNK_HEADER_BYTES;
  }

  /** @returns {GlbNode[]} */
  nodes() {
    return this.#json.nodes ?? [];
  }

  /**
   * @param {number} mesh
   * @returns {Primitive[]}
   */
  primitives(mesh) {
    return this.#json.meshes[mesh].primitives;
  }

  /**
   * @param {Primitive} primitive
   * @returns {Part}
   */
  part(primitive) {
    const { POSITION, COLOR_0 } = primitive.attributes;
    if (COLOR_0 === undefined) {
      throw new Error("The mesh has no colours.");
    }
    const { min, max } = this.#json.accessors[POSITION];
    return { ...this.#shape(primitive), colors: this.#floats(COLOR_0), min, max };
  }

  /**
   * @param {Primitive} primitive
   * @param {number[]} matrix
   * @returns {Copy}
   */
  copy(primitive, matrix) {
    const color = this.#json.materials[primitive.material].pbrMetallicRoughness.baseColorFactor;
    return { ...this.#shape(primitive), color, matrix };
  }

  /**
   * @param {Primitive} primitive
   * @returns {Shape}
   */
  #shape({ attributes, indices, material }) {
    return {
      positions: this.#floats(attributes.POSITION),
      normals: this.#floats(attributes.NORMAL),
      indices: this.#shorts(indices),
      transparent: this.#json.materials[material].alphaMode === "BLEND",
    };
  }

  /** @param {number} accessor */
  #floats(accessor) {
    const { start, byteLength } = this.#locate(accessor);
    return new Float32Array(this.#file, start, byteLength / Float32Array.BYTES_PER_ELEMENT);
  }

  /** @param {number} accessor */
  #shorts(accessor) {
    const { start, byteLength } = this.#locate(accessor);
    return new Uint16Array(this.#file, start, byteLength / Uint16Array.BYTES_PER_ELEMENT);
  }

  /**
   * @param {number} accessor
   * @returns {{ start: number, byteLength: number }} Where its data lies in the file.
   */
  #locate(accessor) {
    const viewIndex = this.#json.accessors[accessor].bufferView;
    const view = this.#json.bufferViews[viewIndex];
    return { start: this.#binaryStart + view.byteOffset, byteLength: view.byteLength };
  }
}
