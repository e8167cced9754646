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

/**
 * The images of the X, Y and Z axes, and then the translation. It only turns and moves.
 * @typedef {number[]} Matrix
 */

export const IDENTITY = [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0];

/**
 * @param {ArrayLike<number>} numbers
 * @param {number} index Which of the vectors that they hold.
 * @returns {Vector}
 */
export function vectorAt(numbers, index) {
  const start = 3 * index;
  return [numbers[start] ?? 0, numbers[start + 1] ?? 0, numbers[start + 2] ?? 0];
}

/**
 * @param {Matrix} matrix
 * @param {Vector} point
 */
export function placed(matrix, [x, y, z]) {
  let result = plusScaled(vectorAt(matrix, 3), vectorAt(matrix, 0), x);
  result = plusScaled(result, vectorAt(matrix, 1), y);
  return plusScaled(result, vectorAt(matrix, 2), z);
}

/**
 * A direction of the world, as the model that the matrix places sees it.
 * @param {Matrix} matrix
 * @param {Vector} direction
 * @returns {Vector}
 */
export function turnedBack(matrix, direction) {
  /** @param {number} axis */
  const along = (axis) => dot(vectorAt(matrix, axis), direction);
  return [along(0), along(1), along(2)];
}
