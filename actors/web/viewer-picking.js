// Which model shows at a point of the canvas.

import { cross, dot, plusScaled, turnedBack, vectorAt } from "./vectors.js";
import { axesOf, lensScale } from "./viewer-camera.js";

/** @import { Box, Part } from "./glb.js" */
/** @import { Vector } from "./vectors.js" */
/** @import { Pose } from "./viewer-camera.js" */
/** @import { Model } from "./viewer-renderer.js" */

/** @typedef {{ origin: Vector, direction: Vector }} Ray */

/**
 * A model, and the index of one of its copies.
 * @typedef {{ model: Model, copy: number }} Pick
 */

/**
 * @param {Model[]} models
 * @param {Pose} pose
 * @param {HTMLCanvasElement} canvas
 * @param {MouseEvent} event
 * @returns {Pick | null}
 */
export function pick(models, pose, canvas, event) {
  const ray = rayThrough(pose, canvas, event);
  let nearest = Infinity;
  let picked = null;
  for (const model of models) {
    for (const [copy, matrix] of model.matrices.entries()) {
      const ownRay = {
        origin: turnedBack(matrix, plusScaled(ray.origin, vectorAt(matrix, 3), -1)),
        direction: turnedBack(matrix, ray.direction),
      };
      for (const part of model.mesh.parts.filter((part) => meetsBox(ownRay, part))) {
        const distance = distanceToPart(ownRay, part);
        if (distance < nearest) {
          nearest = distance;
          picked = { model, copy };
        }
      }
    }
  }
  return picked;
}

/**
 * @param {Pose} pose
 * @param {HTMLCanvasElement} canvas
 * @param {MouseEvent} event
 * @returns {Ray}
 */
function rayThrough(pose, canvas, { clientX, clientY }) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const [scaleX, scaleY] = lensScale(pose, width, height);
  const { right, up, towardsEye } = axesOf(pose);
  let direction = plusScaled([0, 0, 0], towardsEye, -1);
  direction = plusScaled(direction, right, ((2 * (clientX - left)) / width - 1) / scaleX);
  direction = plusScaled(direction, up, (1 - (2 * (clientY - top)) / height) / scaleY);
  return { origin: plusScaled(pose.target, towardsEye, pose.distance), direction };
}

/**
 * @param {Ray} ray
 * @param {Box} box
 */
function meetsBox({ origin, direction }, { min, max }) {
  let entry = 0;
  let exit = Infinity;
  for (const [axis, start] of origin.entries()) {
    const step = direction[axis] ?? 0;
    const toLow = ((min[axis] ?? 0) - start) / step;
    const toHigh = ((max[axis] ?? 0) - start) / step;
    entry = Math.max(entry, Math.min(toLow, toHigh));
    exit = Math.min(exit, Math.max(toLow, toHigh));
  }
  return entry <= exit;
}

/**
 * @param {Ray} ray
 * @param {Part} part
 */
function distanceToPart(ray, { positions, indices }) {
  /** @param {number} index */
  const corner = (index) => vectorAt(positions, indices[index] ?? 0);
  let nearest = Infinity;
  for (let first = 0; first < indices.length; first += 3) {
    const distance = distanceToTriangle(ray, corner(first), corner(first + 1), corner(first + 2));
    nearest = Math.min(nearest, distance);
  }
  return nearest;
}

/**
 * Möller and Trumbore's test. It is infinite for a miss, and for a back, which is not drawn.
 * @param {Ray} ray
 * @param {Vector} a
 * @param {Vector} b
 * @param {Vector} c
 */
function distanceToTriangle({ origin, direction }, a, b, c) {
  const toB = plusScaled(b, a, -1);
  const toC = plusScaled(c, a, -1);
  const fromA = plusScaled(origin, a, -1);
  const acrossC = cross(direction, toC);
  const acrossB = cross(fromA, toB);
  const facing = dot(toB, acrossC);
  const u = dot(fromA, acrossC) / facing;
  const v = dot(direction, acrossB) / facing;
  const distance = dot(toC, acrossB) / facing;
  const isHit = facing > 0 && u >= 0 && v >= 0 && u + v <= 1 && distance > 0;
  return isHit ? distance : Infinity;
}
