// Turns the copies of a few shapes, as which a model as built is sent, into parts to draw.

import { cross, dot } from "./vectors.js";

/** @import { Part } from "./glb.js" */
/** @import { Vector } from "./vectors.js" */

/** @typedef {Pick<Part, "positions" | "normals" | "indices" | "transparent">} Shape */

/**
 * A shape in one linear RGBA colour, placed by a 4 by 4 matrix that is given column by column.
 * @typedef {Shape & { color: number[], matrix: number[] }} Copy
 */

/** Indices have 16 bits. */
const MAX_VERTICES = 65535;

/**
 * Opaque copies are joined, since each part costs a draw call. Glass stays apart to be sorted.
 * @param {Copy[]} copies
 * @returns {Part[]}
 */
export function placeCopies(copies) {
  const parts = [];
  let batch = [];
  let batchVertices = 0;
  for (const copy of copies) {
    if (copy.transparent) {
      parts.push(join([copy]));
      continue;
    }
    if (batchVertices + vertexCount(copy) > MAX_VERTICES) {
      parts.push(join(batch));
      batch = [];
      batchVertices = 0;
    }
    batch.push(copy);
    batchVertices += vertexCount(copy);
  }
  if (batch.length > 0) {
    parts.push(join(batch));
  }
  return parts;
}

/** @param {Shape} shape */
function vertexCount(shape) {
  return shape.positions.length / 3;
}

/**
 * @param {Copy[]} copies
 * @returns {Part}
 */
function join(copies) {
  const vertices = copies.reduce((sum, copy) => sum + vertexCount(copy), 0);
  const corners = copies.reduce((sum, copy) => sum + copy.indices.length, 0);
  const part = {
    positions: new Float32Array(3 * vertices),
    normals: new Float32Array(3 * vertices),
    colors: new Float32Array(4 * vertices),
    indices: new Uint16Array(corners),
    transparent: copies.some((copy) => copy.transparent),
    min: [Infinity, Infinity, Infinity],
    max: [-Infinity, -Infinity, -Infinity],
  };
  let firstVertex = 0;
  let firstCorner = 0;
  for (const copy of copies) {
    addCopy(part, copy, firstVertex, firstCorner);
    firstVertex += vertexCount(copy);
    firstCorner += copy.indices.length;
  }
  return part;
}

/**
 * @param {Part} part
 * @param {Copy} copy
 * @param {number} firstVertex
 * @param {number} firstCorner
 */
function addCopy(part, copy, firstVertex, firstCorner) {
  const x = column(copy.matrix, 0);
  const y = column(copy.matrix, 1);
  const z = column(copy.matrix, 2);
  const origin = column(copy.matrix, 3);
  const determinant = dot(x, cross(y, z));
  /** @param {Vector} vector */
  const divided = (vector) => vector.map((component) => component / determinant);
  // Normals go by the transposed inverse, which keeps them upright on a stretched brick.
  const normalAxes = [divided(cross(y, z)), divided(cross(z, x)), divided(cross(x, y))];
  transform(copy.positions, [x, y, z], origin, part.positions.subarray(3 * firstVertex));
  transform(copy.normals, normalAxes, [0, 0, 0], part.normals.subarray(3 * firstVertex));

  for (let vertex = firstVertex; vertex < firstVertex + vertexCount(copy); vertex += 1) {
    part.colors.set(copy.color, 4 * vertex);
    for (let axis = 0; axis < 3; axis += 1) {
      const coordinate = part.positions[3 * vertex + axis] ?? 0;
      part.min[axis] = Math.min(part.min[axis] ?? 0, coordinate);
      part.max[axis] = Math.max(part.max[axis] ?? 0, coordinate);
    }
  }

  const indices = copy.indices.map((vertex) => firstVertex + vertex);
  // A mirror turns the triangles' winding around.
  part.indices.set(determinant < 0 ? indices.reverse() : indices, firstCorner);
}

/**
 * @param {Float32Array} vectors Three numbers each.
 * @param {number[][]} axes The images of X, Y and Z.
 * @param {Vector} shift
 * @param {Float32Array} results
 */
function transform(vectors, axes, shift, results) {
  for (const [axis, offset] of shift.entries()) {
    const [byX = 0, byY = 0, byZ = 0] = axes.map((image) => image[axis]);
    for (let start = 0; start < vectors.length; start += 3) {
      const x = vectors[start] ?? 0;
      const y = vectors[start + 1] ?? 0;
      const z = vectors[start + 2] ?? 0;
      results[start + axis] = byX * x + byY * y + byZ * z + offset;
    }
  }
}

/**
 * @param {number[]} matrix
 * @param {number} index
 * @returns {Vector}
 */
function column(matrix, index) {
  const [x = 0, y = 0, z = 0] = matrix.slice(4 * index);
  return [x, y, z];
}
