// Moves the viewer's camera by dragging, pinching, the wheel and the keyboard.

/** @import { OrbitCamera } from "./viewer-camera.js" */

// One press of a key, or one notch of the wheel, does this much.
const KEY_DRAG_PIXELS = 20;
const ZOOM_IN_FACTOR = 0.9;
const ZOOM_OUT_FACTOR = 1.1;

const LEFT_BUTTON = 1;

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

/**
 * @param {HTMLCanvasElement} canvas
 * @param {OrbitCamera} camera
 * @param {() => void} onMoved
 */
export function steerCamera(canvas, camera, onMoved) {
  steerByPointers(canvas, camera, onMoved);

  canvas.onwheel = (event) => {
    event.preventDefault();
    camera.scaleDistance(ZOOM_OUT_FACTOR ** Math.sign(event.deltaY));
    onMoved();
  };

  canvas.onkeydown = (event) => {
    const isBrowserShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (!isBrowserShortcut && steerByKey(canvas, camera, event)) {
      event.preventDefault();
      onMoved();
    }
  };
}

/**
 * Returns whether the key is one of the viewer's.
 * @param {HTMLCanvasElement} canvas
 * @param {OrbitCamera} camera
 * @param {KeyboardEvent} event
 */
function steerByKey(canvas, camera, { key, shiftKey }) {
  const drag = KEY_DRAGS[key];
  const zoom = KEY_ZOOMS[key];
  if (drag && shiftKey) {
    camera.pan(drag, shorterSide(canvas));
  } else if (drag) {
    camera.turn(drag);
  } else if (zoom) {
    camera.scaleDistance(zoom);
  } else if (key === "Home") {
    camera.reset();
  } else {
    return false;
  }
  return true;
}

/**
 * One pointer turns the mesh, or pans with Shift or another button. Two zoom and pan.
 * @param {HTMLCanvasElement} canvas
 * @param {OrbitCamera} camera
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
      camera.scaleDistance(pixelsApart(previous, other) / pixelsApart(event, other));
      // The point between the two moves half as far.
      camera.pan({ right: right / 2, down: down / 2 }, shorterSide(canvas));
    } else if (event.shiftKey || event.buttons !== LEFT_BUTTON) {
      camera.pan({ right, down }, shorterSide(canvas));
    } else {
      camera.turn({ right, down });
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
