// Arithmetic on vectors of three numbers.

/** @typedef {[number, number, number]} Vector */

/**
 * @param {Vector} a
 * @param {Vector} b
 */
export function dot(a, b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/**
 * @param {Vector} a
 * @param {Vector} b
 * @returns {Vector}
 */
export function cross(a, b) {
  return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
}

/**
 * @param {Vector} start
 * @param {Vector} direction
 * @param {number} factor
 * @returns {Vector}
 */
export function plusScaled(start, direction, factor) {
  return [
    start[0] + factor * direction[0],
    start[1] + factor * direction[1],
    start[2] + factor * direction[2],
  ];
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
