// Reads the GLB files that the server writes: one mesh, tightly packed, with vertex colours. It is
// no reader for glTF in general.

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
 * @property {{ POSITION: number, NORMAL: number, COLOR_0: number }} attributes
 * @property {number} indices
 * @property {number} material
 */

// A GLB file is a header, a chunk of JSON and a chunk of binary data. The header of each chunk
// begins with the length of its content.
const FILE_HEADER_BYTES = 12;
const CHUNK_HEADER_BYTES = 8;
const LITTLE_ENDIAN = true;

/**
 * @param {ArrayBuffer} file
 * @returns {Part[]} Their arrays are views of `file`, not copies.
 */
export function readGlb(file) {
  const glb = new Glb(file);
  return glb.primitives().map((primitive) => glb.part(primitive));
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

  /** @returns {Primitive[]} */
  primitives() {
    return this.#json.meshes?.[0].primitives ?? [];
  }

  /**
   * @param {Primitive} primitive
   * @returns {Part}
   */
  part({ attributes, indices, material }) {
    const { min, max } = this.#json.accessors[attributes.POSITION];
    return {
      positions: this.#floats(attributes.POSITION),
      normals: this.#floats(attributes.NORMAL),
      colors: this.#floats(attributes.COLOR_0),
      indices: this.#shorts(indices),
      transparent: this.#json.materials[material].alphaMode === "BLEND",
      min,
      max,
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
