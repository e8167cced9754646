// A camera that orbits a point, which panning moves. Angles are in radians.

import { clamp, dot, plusScaled } from "./vectors.js";

/** @import { Vector } from "./vectors.js" */

/**
 * @typedef {object} Pose
 * @property {number} yaw
 * @property {number} pitch
 * @property {Vector} target
 * @property {number} distance From the target to the eye. It is 0 for a walker.
 */

/** @typedef {{ right: Vector, up: Vector, towardsEye: Vector }} Axes */

// The angles and the field of view of the icons.
export const START_YAW = 0.93;
export const START_PITCH = 0.34;
export const FOCAL_LENGTH = 2.8;
/** A walker sees about as much as the game shows. */
const WALKERS_FOCAL_LENGTH = 1.6;
const WALKERS_NEAR_PLANE = 0.1;

/** Just short of straight up or down, past which the picture would turn over. */
export const MAX_PITCH = 1.55;
// Over the distance at the start.
const MIN_DISTANCE = 0.005;
const MAX_DISTANCE = 500;
const RADIANS_PER_PIXEL = 0.008;

// One press of a key, or one notch of the wheel, does this much.
const KEY_DRAG_PIXELS = 20;
const ZOOM_IN_FACTOR = 0.9;
export const ZOOM_OUT_FACTOR = 1.1;

/** @typedef {{ right: number, down: number }} Drag */

/** @type {Record<string, Drag>} */
const KEY_DRAGS = {
  ArrowLeft: { right: -KEY_DRAG_PIXELS, down: 0 },
  ArrowRight: { right: KEY_DRAG_PIXELS, down: 0 },
  ArrowUp: { right: 0, down: -KEY_DRAG_PIXELS },
  ArrowDown: { right: 0, down: KEY_DRAG_PIXELS },
};

/** @type {Record<string, number>} */
const KEY_ZOOMS = {
  "+": ZOOM_IN_FACTOR,
  // On many keyboards this is the plus key without Shift.
  "=": ZOOM_IN_FACTOR,
  "-": ZOOM_OUT_FACTOR,
};

/** What the orbiting camera and the walker share. */
export class Camera {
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

  get home() {
    return this.#home;
  }
}

export class OrbitCamera extends Camera {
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
    const atHome = this.home.distance;
    const distance = clamp(
      this.pose.distance * factor,
      MIN_DISTANCE * atHome,
      MAX_DISTANCE * atHome,
    );
    this.pose = { ...this.pose, distance };
  }

  /**
   * Returns whether the key is one of the camera's.
   * @param {KeyboardEvent} event
   * @param {number} side The picture's shorter side, in pixels.
   */
  press({ key, shiftKey }, side) {
    const drag = KEY_DRAGS[key];
    const zoom = KEY_ZOOMS[key];
    if (drag && shiftKey) {
      this.pan(drag, side);
    } else if (drag) {
      this.turn(drag);
    } else if (zoom) {
      this.scaleDistance(zoom);
    }
    return Boolean(drag ?? zoom);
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
  const nearest = pose.distance > 0 ? MIN_NEAR_SHARE * pose.distance : WALKERS_NEAR_PLANE;
  const near = Math.max(centerDepth - radius, nearest);
  return [near, Math.max(centerDepth + radius, 2 * near)];
}

/**
 * The projection's scale along x and y. The field of view spans the picture's shorter side.
 * @param {Pose} pose
 * @param {number} width
 * @param {number} height
 * @returns {[number, number]}
 */
export function lensScale(pose, width, height) {
  const focalLength = pose.distance > 0 ? FOCAL_LENGTH : WALKERS_FOCAL_LENGTH;
  const scale = focalLength * Math.min(width, height);
  return [scale / width, scale / height];
}
