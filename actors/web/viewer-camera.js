// A camera that orbits the sphere around a mesh. Distances are in radii of that sphere, so that
// meshes of every size fill the picture alike.

/** @import { Part } from "./glb.js" */

/** @typedef {{ center: number[], radius: number }} Sphere */

// The camera starts with the pose and the field of view of the icons. Angles are in radians.
const START_YAW = 0.93;
const START_PITCH = 0.34;
const START_DISTANCE = 3.05;
const FOCAL_LENGTH = 2.8;

/** Just short of straight up or down, past which the picture would turn over. */
const MAX_PITCH = 1.55;
const MIN_DISTANCE = 0.05;
const MAX_DISTANCE = 12;
const RADIANS_PER_PIXEL = 0.008;

export class OrbitCamera {
  #yaw = START_YAW;
  #pitch = START_PITCH;
  distance = START_DISTANCE;

  /** @param {{ right: number, down: number }} drag How far the mesh is dragged, in pixels. */
  turn({ right, down }) {
    this.#yaw -= right * RADIANS_PER_PIXEL;
    this.#pitch = clamp(this.#pitch + down * RADIANS_PER_PIXEL, -MAX_PITCH, MAX_PITCH);
  }

  /** @param {number} factor Below 1 the camera comes closer. */
  scaleDistance(factor) {
    this.distance = clamp(this.distance * factor, MIN_DISTANCE, MAX_DISTANCE);
  }

  /** The unit vector from the sphere's centre to the camera. */
  towardsEye() {
    const horizontal = Math.cos(this.#pitch);
    const x = Math.sin(this.#yaw) * horizontal;
    const y = Math.sin(this.#pitch);
    const z = Math.cos(this.#yaw) * horizontal;
    return [x, y, z];
  }

  /** The 3 by 3 matrix that turns the mesh's axes into the camera's, row by row. */
  rotation() {
    const sinYaw = Math.sin(this.#yaw);
    const cosYaw = Math.cos(this.#yaw);
    const sinPitch = Math.sin(this.#pitch);
    const cosPitch = Math.cos(this.#pitch);
    const right = [cosYaw, 0, -sinYaw];
    const up = [-sinYaw * sinPitch, cosPitch, -cosYaw * sinPitch];
    return [...right, ...up, ...this.towardsEye()];
  }

  /**
   * The projection's scale along x and y. The field of view spans the picture's shorter side.
   * @param {number} width
   * @param {number} height
   */
  lensScale(width, height) {
    const scale = FOCAL_LENGTH * Math.min(width, height);
    return [scale / width, scale / height];
  }
}

/**
 * The sphere through the corners of the box around all parts.
 * @param {Part[]} parts
 * @returns {Sphere}
 */
export function boundingSphere(parts) {
  const center = [];
  const size = [];
  for (let axis = 0; axis < 3; axis++) {
    let low = Infinity;
    let high = -Infinity;
    for (const part of parts) {
      low = Math.min(low, part.min[axis] ?? low);
      high = Math.max(high, part.max[axis] ?? high);
    }
    center.push((low + high) / 2);
    size.push(high - low);
  }
  return { center, radius: Math.hypot(...size) / 2 };
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
