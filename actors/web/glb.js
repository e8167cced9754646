// Reads the GLB files that the server writes: tightly packed, and either one mesh with vertex
// colours or a node for each brick. It is no reader for glTF in general.

import { placeCopies } from "./glb-copies.js";

/** @import { Copy, Shape } from "./glb-copies.js" */

/**
 * @typedef {object} Mesh
 * @property {Part[]} parts
 * @property {Box} [mainBuild] Given if some bricks lie far from the rest.
 * @property {number} [trianglesAsBuilt] Given for a model as built. It counts those without area too.
 */

/** @typedef {{ min: number[], max: number[] }} Box */

/**
 * A picture that lies over the vertex colours by its alpha.
 * @typedef {object} Decal
 * @property {ImageBitmap} picture
 * @property {Float32Array} uvs Two numbers a vertex.
 * @property {boolean[]} repeats In U and in V.
 */

/**
 * One primitive of the mesh.
 * @typedef {object} Part
 * @property {Float32Array} positions Three numbers a vertex.
 * @property {Float32Array} normals Three numbers a vertex.
 * @property {Float32Array} colors Linear RGBA, four numbers a vertex.
 * @property {Uint16Array} indices Three a triangle.
 * @property {boolean} transparent
 * @property {boolean} [twoSided]
 * @property {Decal} [decal]
 * @property {number[]} min The lowest corner of the box around the positions.
 * @property {number[]} max The highest corner.
 */

/**
 * @typedef {object} Primitive
 * @property {{ POSITION: number, NORMAL: number, COLOR_0?: number, TEXCOORD_0?: number }} attributes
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
 * @returns {Promise<Mesh>} The parts of a finished mesh are views of `file`, not copies.
 */
export async function readGlb(file) {
  const glb = new Glb(file);
  const pictures = await glb.pictures();
  const parts = [];
  const copies = [];
  for (const { mesh, matrix } of glb.nodes()) {
    for (const primitive of glb.primitives(mesh)) {
      if (matrix) {
        copies.push(glb.copy(primitive, matrix));
      } else {
        parts.push(glb.part(primitive, pictures));
      }
    }
  }
  return { ...glb.extras(), parts: [...parts, ...placeCopies(copies)] };
}

/** @param {Mesh | null} mesh */
export function trianglesOf(mesh) {
  return mesh?.parts.reduce((sum, part) => sum + part.indices.length / 3, 0) ?? 0;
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

  /** @returns {Omit<Mesh, "parts">} */
  extras() {
    return this.#json.scenes?.[0].extras ?? {};
  }

  /** @returns {Promise<ImageBitmap[]>} */
  pictures() {
    /** @type {{ bufferView: number }[]} */
    const images = this.#json.images ?? [];
    return Promise.all(images.map((image) => this.#decode(image.bufferView)));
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
   * @param {ImageBitmap[]} pictures
   * @returns {Part}
   */
  part(primitive, pictures) {
    const { POSITION, COLOR_0 } = primitive.attributes;
    if (COLOR_0 === undefined) {
      throw new Error("The mesh has no colours.");
    }
    const { min, max } = this.#json.accessors[POSITION];
    return {
      ...this.#shape(primitive),
      colors: this.#floats(COLOR_0),
      twoSided: this.#json.materials[primitive.material].doubleSided,
      decal: this.#decal(primitive, pictures),
      min,
      max,
    };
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

  /**
   * @param {Primitive} primitive
   * @param {ImageBitmap[]} pictures
   * @returns {Decal | undefined}
   */
  #decal({ attributes, material }, pictures) {
    const extras = this.#json.materials[material].extras;
    const picture = pictures[extras?.decalImage];
    if (!picture || attributes.TEXCOORD_0 === undefined) {
      return undefined;
    }
    return { picture, uvs: this.#floats(attributes.TEXCOORD_0), repeats: extras.decalRepeats };
  }

  /** @param {number} viewIndex */
  #decode(viewIndex) {
    const { start, byteLength } = this.#locateView(viewIndex);
    const png = new Blob([new Uint8Array(this.#file, start, byteLength)]);
    return createImageBitmap(png, { premultiplyAlpha: "none", colorSpaceConversion: "none" });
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

  /** @param {number} accessor */
  #locate(accessor) {
    return this.#locateView(this.#json.accessors[accessor].bufferView);
  }

  /**
   * @param {number} viewIndex
   * @returns {{ start: number, byteLength: number }} Where its data lies in the file.
   */
  #locateView(viewIndex) {
    const view = this.#json.bufferViews[viewIndex];
    return { start: this.#binaryStart + view.byteOffset, byteLength: view.byteLength };
  }
}
