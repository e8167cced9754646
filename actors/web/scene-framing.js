// Where the cameras start on a property. As in its picture, strays far from the rest have no say.

import { plusScaled, vectorAt } from "./vectors.js";
import { axesOf } from "./viewer-camera.js";
import { boxAround, cornersOf, framingOfPoints, sphereAround } from "./viewer-framing.js";

/** @import { Box } from "./glb.js" */
/** @import { Pose } from "./viewer-camera.js" */

/** Those of the picture. */
const ANGLES = { yaw: 0.61, pitch: 0.52 };
const REACH = 350;
const EYE_HEIGHT = 3.6;
/** From the outermost model to where a walker starts. */
const WALKERS_GAP = 4;

/**
 * @param {Box[]} near Of each copy of each model but the strays. There is at least one.
 * @param {number} aspect How many times wider than high the picture is.
 * @returns {{ orbit: Pose, walk: Pose }}
 */
export function homesFor(near, aspect) {
  const all = boxAround(near);
  const points = new Float32Array(near.flatMap(cornersOf).flat());

  const { center, radius } = sphereAround(all);
  const level = { yaw: ANGLES.yaw, pitch: 0 };
  const [x, , z] = plusScaled(center, axesOf(level).towardsEye, radius + WALKERS_GAP);
  const ground = median(near.map((box) => vectorAt(box.min, 0)[1]));
  return {
    orbit: framingOfPoints(points, all, ANGLES, aspect),
    walk: { ...level, target: [x, ground + EYE_HEIGHT, z], distance: 0 },
  };
}

/** @param {Box[]} boxes There is at least one. */
export function withoutStrays(boxes) {
  const centers = boxes.map((box) => sphereAround(box).center);
  const middle = vectorAt(
    [0, 1, 2].map((axis) => median(centers.map((center) => center[axis] ?? 0))),
    0,
  );
  const distances = centers.map((center) => Math.hypot(...plusScaled(center, middle, -1)));
  const least = distances.reduce((one, other) => Math.min(one, other));
  return boxes.filter((_, index) => (distances[index] ?? 0) < least + REACH);
}

/** @param {number[]} numbers */
function median(numbers) {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)] ?? 0;
}
