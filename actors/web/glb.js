// Reads the GLB files that the server writes: one mesh, tightly packed, with vertex colours. No other glTF.

/**
 * @typedef {{ positions: Float32Array, normals: Float32Array, colors: Float32Array, indices: Uint16Array,
 *   transparent: boolean, min: number[], max: number[] }} Part
 */

const JSON_START = 20;
const CHUNK_HEADER_BYTES = 8;

/** @param {ArrayBuffer} file @returns {Part[]} */
export function readGlb(file) {
  const jsonBytes = new DataView(file).getUint32(12, true);
  const gltf = JSON.parse(new TextDecoder().decode(new Uint8Array(file, JSON_START, jsonBytes)));
  /** @param {number} accessor @param {number} itemBytes @returns {[number, number]} */
  const place = (accessor, itemBytes) => {
    const view = gltf.bufferViews[gltf.accessors[accessor].bufferView];
    return [
      JSON_START + jsonBytes + CHUNK_HEADER_BYTES + view.byteOffset,
      view.byteLength / itemBytes,
    ];
  };
  /** @type {{ attributes: { POSITION: number, NORMAL: number, COLOR_0: number }, indices: number, material: number }[]} */
  const primitives = gltf.meshes?.[0].primitives ?? [];
  return primitives.map(({ attributes, indices, material }) => ({
    positions: new Float32Array(file, ...place(attributes.POSITION, 4)),
    normals: new Float32Array(file, ...place(attributes.NORMAL, 4)),
    colors: new Float32Array(file, ...place(attributes.COLOR_0, 4)),
    indices: new Uint16Array(file, ...place(indices, 2)),
    transparent: gltf.materials[material].alphaMode === "BLEND",
    min: gltf.accessors[attributes.POSITION].min,
    max: gltf.accessors[attributes.POSITION].max,
  }));
}
