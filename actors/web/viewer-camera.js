// A camera that orbits a point, which panning moves. Angles are in radians.

import { clamp, dot, plusScaled } from "./vectors.js";

/** @import { Vector } from "./vectors.js" */

/**
 * @typedef {object} Pose
 * @property {number} yaw
 * @property {number} pitch
 * @property {Vector} target
 * @property {number} distance From the target to the eye.
 */

/** @typedef {{ right: Vector, up: Vector, towardsEye: Vector }} Axes */

// The angles and the field of view of the icons.
export const START_YAW = 0.93;
export const START_PITCH = 0.34;
export const FOCAL_LENGTH = 2.8;

/** Just short of straight up or down, past which the picture would turn over. */
const MAX_PITCH = 1.55;
// Over the distance at the start.
const MIN_DISTANCE = 0.005;
const MAX_DISTANCE = 500;
const RADIANS_PER_PIXEL = 0.008;

export class OrbitCamera {
  /** @type {Pose} */
  #home = { yaw: START_YAW, pitch: START_PITCH, target: [0, 0, 0], distance: 1 };
  pose = this.#home;

  /**
   * The camera goes there now, unless it has been moved.
   * @param {Pose} home
   */
  setHome(home) {
    if (this.pose === this.#home) {
      this.pose = home;
    }
    this.#home = home;
  }

  reset() {
    this.pose = this.#home;
  }

  /** @param {{ right: number, down: number }} drag How far the mesh is dragged, in pixels. */
  turn({ right, down }) {
    const yaw = this.pose.yaw - right * RADIANS_PER_PIXEL;
    const pitch = clamp(this.pose.pitch + down * RADIANS_PER_PIXEL, -MAX_PITCH, MAX_PITCH);
    this.pose = { ...this.pose, yaw, pitch };
  }

  /**
   * @param {{ right: number, down: number }} drag In pixels.
   * @param {number} side The picture's shorter side, in pixels.
   */
  pan({ right, down }, side) {
    const unitsPerPixel = (2 * this.pose.distance) / (FOCAL_LENGTH * side);
    const axes = axesOf(this.pose);
    let target = plusScaled(this.pose.target, axes.right, -right * unitsPerPixel);
    target = plusScaled(target, axes.up, down * unitsPerPixel);
    this.pose = { ...this.pose, target };
  }

  /** @param {number} factor Below 1 the camera comes closer. */
  scaleDistance(factor) {
    const atHome = this.#home.distance;
    const distance = clamp(
      this.pose.distance * factor,
      MIN_DISTANCE * atHome,
      MAX_DISTANCE * atHome,
    );
    this.pose = { ...this.pose, distance };
  }
}

/**
 * @param {{ yaw: number, pitch: number }} angles
 * @returns {Axes}
 */
export function axesOf({ yaw, pitch }) {
  const sinYaw = Math.sin(yaw);
  const cosYaw = Math.cos(yaw);
  const sinPitch = Math.sin(pitch);
  const cosPitch = Math.cos(pitch);
  return {
    right: [cosYaw, 0, -sinYaw],
    up: [-sinYaw * sinPitch, cosPitch, -cosYaw * sinPitch],
    towardsEye: [sinYaw * cosPitch, sinPitch, cosYaw * cosPitch],
  };
}

/**
 * The distances from the eye between which all of a sphere lies. The near one is never so small
 * that depths could not be told apart.
 * @param {Pose} pose
 * @param {{ center: Vector, radius: number }} sphere
 */
export function clipPlanes(pose, { center, radius }) {
  const MIN_NEAR_SHARE = 0.01;
  const { towardsEye } = axesOf(pose);
  const centerDepth = pose.distance + dot(pose.target, towardsEye) - dot(center, towardsEye);
  const near = Math.max(centerDepth - radius, MIN_NEAR_SHARE * pose.distance);
  return [near, Math.max(centerDepth + radius, 2 * near)];
}

/**
 * The projection's scale along x and y. The field of view spans the picture's shorter side.
 * @param {number} width
 * @param {number} height
 */
export function lensScale(width, height) {
  const scale = FOCAL_LENGTH * Math.min(width, height);
  return [scale / width, scale / height];
}
