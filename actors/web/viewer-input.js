// Moves the viewer's camera by dragging, pinching, the wheel and the keyboard.

import { ZOOM_OUT_FACTOR } from "./viewer-camera.js";

/** @import { OrbitCamera } from "./viewer-camera.js" */
/** @import { Walker } from "./viewer-walker.js" */

const LEFT_BUTTON = 1;
/** A pointer that moves further while it is down has dragged, not clicked. */
const MAX_CLICK_PIXELS = 5;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {() => OrbitCamera | Walker} camera The one that is in use.
 * @param {() => void} onMoved
 */
export function steerCamera(canvas, camera, onMoved) {
  steerByPointers(canvas, camera, onMoved);

  canvas.onwheel = (event) => {
    event.preventDefault();
    camera().scaleDistance(ZOOM_OUT_FACTOR ** Math.sign(event.deltaY));
    onMoved();
  };

  canvas.onkeydown = (event) => {
    const isBrowserShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (isBrowserShortcut) {
      return;
    }
    if (event.key === "Home") {
      camera().reset();
    } else if (!camera().press(event, shorterSide(canvas))) {
      return;
    }
    event.preventDefault();
    onMoved();
  };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {(event: MouseEvent) => void} listener It is not called at the end of a drag.
 */
export function onClickWithoutDrag(canvas, listener) {
  /** @type {PointerEvent | null} */
  let start = null;
  canvas.addEventListener("pointerdown", (event) => {
    start = event.isPrimary ? event : null;
  });
  canvas.addEventListener("pointermove", (event) => {
    if (start && pixelsApart(start, event) > MAX_CLICK_PIXELS) {
      start = null;
    }
  });
  canvas.addEventListener("click", (event) => {
    if (start) {
      listener(event);
    }
  });
}

/**
 * One pointer turns the mesh, or pans with Shift or another button. Two zoom and pan.
 * @param {HTMLCanvasElement} canvas
 * @param {() => OrbitCamera | Walker} camera
 * @param {() => void} onMoved
 */
function steerByPointers(canvas, camera, onMoved) {
  /**
   * The latest event of each pointer that is down, by its id.
   * @type {Map<number, PointerEvent>}
   */
  const pointers = new Map();

  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  };
  canvas.onpointerup = (event) => pointers.delete(event.pointerId);
  canvas.onpointercancel = (event) => pointers.delete(event.pointerId);

  canvas.onpointermove = (event) => {
    const previous = pointers.get(event.pointerId);
    if (!previous) {
      return;
    }
    const right = event.clientX - previous.clientX;
    const down = event.clientY - previous.clientY;
    const other = [...pointers.values()].find((pointer) => pointer !== previous);
    if (other) {
      camera().scaleDistance(pixelsApart(previous, other) / pixelsApart(event, other));
      // The point between the two moves half as far.
      camera().pan({ right: right / 2, down: down / 2 }, shorterSide(canvas));
    } else if (event.shiftKey || event.buttons !== LEFT_BUTTON) {
      camera().pan({ right, down }, shorterSide(canvas));
    } else {
      camera().turn({ right, down });
    }
    pointers.set(event.pointerId, event);
    onMoved();
  };
}

/** @param {HTMLCanvasElement} canvas */
function shorterSide(canvas) {
  return Math.min(canvas.clientWidth, canvas.clientHeight);
}

/**
 * Never 0, so that it can be divided by.
 * @param {PointerEvent} a
 * @param {PointerEvent} b
 */
function pixelsApart(a, b) {
  return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;
}
