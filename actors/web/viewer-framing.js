// Where the camera starts. As in the icon, the outline of the main build is centred and fills the
// picture, and bricks that lie far from it have no say.

import { dot, placed, plusScaled } from "./vectors.js";
import { axesOf, FOCAL_LENGTH, START_PITCH, START_YAW } from "./viewer-camera.js";

/** @import { Box, Mesh, Part } from "./glb.js" */
/** @import { Vector } from "./vectors.js" */
/** @import { Pose } from "./viewer-camera.js" */
/** @import { Model } from "./viewer-renderer.js" */

/** The picture's size over the outline's. */
const MARGIN = 1.15;
/** Half the width of what is to be filled, at a depth of 1. */
const SPREAD = 1 / (FOCAL_LENGTH * MARGIN);
const MIN_DISTANCE = 0.01;
/** For the rounding of vertices that lie on the main build's box. */
const BOX_TOLERANCE = 0.01;

/**
 * @param {Mesh} mesh It has vertices.
 * @returns {Pose}
 */
export function framingOf(mesh) {
  const box = mesh.mainBuild ?? boxAround(mesh.parts);
  return framingOfPoints(pointsWithin(mesh.parts, box), box, {
    yaw: START_YAW,
    pitch: START_PITCH,
  });
}

/**
 * @param {Float32Array} points Three numbers each, and at least one.
 * @param {Box} box Around them.
 * @param {{ yaw: number, pitch: number }} angles
 * @param {number} [aspect] How many times wider than high the picture is.
 * @returns {Pose}
 */
export function framingOfPoints(points, box, angles, aspect = 1) {
  const { right, up, towardsEye } = axesOf(angles);
  const nearness = projected(points, towardsEye);
  const across = projected(points, right);
  const upwards = projected(points, up);

  const narrowed = across.map((offset) => offset / Math.max(aspect, 1));
  const eye = Math.max(eyeThatSeesAll(narrowed, nearness), eyeThatSeesAll(upwards, nearness));
  const distance = Math.max(eye - dot(sphereAround(box).center, towardsEye), MIN_DISTANCE);
  let target = plusScaled([0, 0, 0], towardsEye, eye - distance);
  target = plusScaled(target, right, middleOfOutline(across, nearness, eye));
  target = plusScaled(target, up, middleOfOutline(upwards, nearness, eye));
  return { ...angles, target, distance };
}

/**
 * The least place of the eye along its axis, from which all points fit the picture in one direction.
 * @param {Float32Array} offsets Of the points, in that direction.
 * @param {Float32Array} nearness Of the points, along the axis towards the eye.
 */
function eyeThatSeesAll(offsets, nearness) {
  let highEdge = -Infinity;
  let lowEdge = -Infinity;
  offsets.forEach((offset, index) => {
    const allowance = SPREAD * (nearness[index] ?? 0);
    highEdge = Math.max(highEdge, allowance + offset);
    lowEdge = Math.max(lowEdge, allowance - offset);
  });
  return (highEdge + lowEdge) / (2 * SPREAD);
}

/**
 * The offset of the eye at which the outline reaches equally far to both sides. Which points are
 * outermost depends on that offset, so it is found in a few rounds.
 * @param {Float32Array} offsets
 * @param {Float32Array} nearness
 * @param {number} eye
 */
function middleOfOutline(offsets, nearness, eye) {
  const ROUNDS = 4;
  let middle = offsets[0] ?? 0;
  for (let round = 0; round < ROUNDS; round += 1) {
    let high = { slope: -Infinity, depth: 1 };
    let low = { slope: Infinity, depth: 1 };
    offsets.forEach((offset, index) => {
      const depth = Math.max(eye - (nearness[index] ?? 0), MIN_DISTANCE);
      const slope = (offset - middle) / depth;
      if (slope > high.slope) {
        high = { slope, depth };
      }
      if (slope < low.slope) {
        low = { slope, depth };
      }
    });
    middle += (high.slope + low.slope) / (1 / high.depth + 1 / low.depth);
  }
  return middle;
}

/**
 * @param {Part[]} parts
 * @param {Box} box
 * @returns {Float32Array} Three numbers a point.
 */
function pointsWithin(parts, { min, max }) {
  const points = new Float32Array(parts.reduce((sum, part) => sum + part.positions.length, 0));
  let filled = 0;
  for (const { positions } of parts) {
    for (let start = 0; start < positions.length; start += 3) {
      let isWithin = true;
      for (let axis = 0; axis < 3; axis += 1) {
        const coordinate = positions[start + axis] ?? 0;
        isWithin &&= coordinate >= (min[axis] ?? 0) - BOX_TOLERANCE;
        isWithin &&= coordinate <= (max[axis] ?? 0) + BOX_TOLERANCE;
        points[filled + axis] = coordinate;
      }
      filled += isWithin ? 3 : 0;
    }
  }
  return points.subarray(0, filled);
}

/**
 * @param {Float32Array} points Three numbers each.
 * @param {Vector} direction
 */
function projected(points, [x, y, z]) {
  const distances = new Float32Array(points.length / 3);
  for (let start = 0; start < points.length; start += 3) {
    distances[start / 3] =
      x * (points[start] ?? 0) + y * (points[start + 1] ?? 0) + z * (points[start + 2] ?? 0);
  }
  return distances;
}

/**
 * @param {Box[]} boxes
 * @returns {Box}
 */
export function boxAround(boxes) {
  const min = [Infinity, Infinity, Infinity];
  const max = [-Infinity, -Infinity, -Infinity];
  for (const box of boxes) {
    for (let axis = 0; axis < 3; axis += 1) {
      min[axis] = Math.min(min[axis] ?? 0, box.min[axis] ?? 0);
      max[axis] = Math.max(max[axis] ?? 0, box.max[axis] ?? 0);
    }
  }
  return { min, max };
}

/**
 * The sphere through the box's corners.
 * @param {Box} box
 */
export function sphereAround({ min, max }) {
  const [lowX = 0, lowY = 0, lowZ = 0] = min;
  const [highX = 0, highY = 0, highZ = 0] = max;
  /** @type {Vector} */
  const size = [highX - lowX, highY - lowY, highZ - lowZ];
  return { center: plusScaled([lowX, lowY, lowZ], size, 0.5), radius: Math.hypot(...size) / 2 };
}

/**
 * @param {Model} model
 * @returns {Box[]} None if its mesh is empty.
 */
export function boxesOfCopies({ mesh, matrices }) {
  if (mesh.parts.length === 0) {
    return [];
  }
  const corners = cornersOf(boxAround(mesh.parts));
  return matrices.map((matrix) => {
    const points = corners.map((corner) => placed(matrix, corner));
    return boxAround(points.map((point) => ({ min: point, max: point })));
  });
}

/**
 * @param {Box} box
 * @returns {Vector[]}
 */
export function cornersOf({ min, max }) {
  /** @type {Vector[]} */
  const corners = [];
  for (const [x = 0] of [min, max]) {
    for (const [, y = 0] of [min, max]) {
      for (const [, , z = 0] of [min, max]) {
        corners.push([x, y, z]);
      }
    }
  }
  return corners;
}
