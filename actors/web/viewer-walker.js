// A camera at the height of a minifigure, which walks through a property. Nothing stops it.

import { clamp, plusScaled } from "./vectors.js";
import { axesOf, Camera, MAX_PITCH } from "./viewer-camera.js";

/** @import { Drag } from "./viewer-camera.js" */

const RADIANS_PER_PIXEL = 0.004;
const UNITS_PER_PIXEL = 0.04;
/** For a pinch or the wheel, over the logarithm of the zoom that they would make. */
const UNITS_PER_ZOOM = 20;
// One press of a key does this much. A stud is 0.8 units.
const STEP = 0.8;
const TURN_PIXELS = 20;
const RUNNING_FACTOR = 4;

/** @typedef {{ forward?: number, right?: number, up?: number }} Move */

/**
 * By the key's place on the keyboard, whatever its letter there.
 * @type {Record<string, Move>}
 */
const KEY_MOVES = {
  ArrowUp: { forward: 1 },
  ArrowDown: { forward: -1 },
  KeyW: { forward: 1 },
  KeyS: { forward: -1 },
  KeyA: { right: -1 },
  KeyD: { right: 1 },
  KeyE: { up: 1 },
  KeyQ: { up: -1 },
};

/** @type {Record<string, number>} */
const KEY_TURNS = { ArrowLeft: TURN_PIXELS, ArrowRight: -TURN_PIXELS };

export class Walker extends Camera {
  /** @param {Drag} drag How far the scenery is dragged, in pixels. */
  turn({ right, down }) {
    const yaw = this.pose.yaw + right * RADIANS_PER_PIXEL;
    const pitch = clamp(this.pose.pitch - down * RADIANS_PER_PIXEL, -MAX_PITCH, MAX_PITCH);
    this.pose = { ...this.pose, yaw, pitch };
  }

  /** @param {Drag} drag */
  pan({ right, down }) {
    this.#move({ right: -right, up: down }, UNITS_PER_PIXEL);
  }

  /** @param {number} factor Below 1 the walker goes forward. */
  scaleDistance(factor) {
    this.#move({ forward: -Math.log(factor) }, UNITS_PER_ZOOM);
  }

  /**
   * Returns whether the key is one of the walker's.
   * @param {KeyboardEvent} event
   */
  press({ code, shiftKey }) {
    const move = KEY_MOVES[code];
    const turn = KEY_TURNS[code];
    if (move) {
      this.#move(move, shiftKey ? RUNNING_FACTOR * STEP : STEP);
    } else if (turn) {
      this.turn({ right: turn, down: 0 });
    }
    return Boolean(move ?? turn);
  }

  /**
   * Forward is level, wherever the walker looks.
   * @param {Move} move
   * @param {number} units
   */
  #move({ forward = 0, right = 0, up = 0 }, units) {
    const axes = axesOf({ yaw: this.pose.yaw, pitch: 0 });
    let target = plusScaled(this.pose.target, axes.towardsEye, -forward * units);
    target = plusScaled(target, axes.right, right * units);
    target = plusScaled(target, axes.up, up * units);
    this.pose = { ...this.pose, target };
  }
}
