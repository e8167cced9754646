// Moves the viewer's camera by dragging, pinching, the wheel and the keyboard.

/** @import { OrbitCamera } from "./viewer-camera.js" */

// One press of a key, or one notch of the wheel, does this much.
const KEY_DRAG_PIXELS = 20;
const ZOOM_IN_FACTOR = 0.9;
const ZOOM_OUT_FACTOR = 1.1;

/** @type {Record<string, (camera: OrbitCamera) => void>} */
const KEY_ACTIONS = {
  ArrowLeft: (camera) => camera.turn({ right: -KEY_DRAG_PIXELS, down: 0 }),
  ArrowRight: (camera) => camera.turn({ right: KEY_DRAG_PIXELS, down: 0 }),
  ArrowUp: (camera) => camera.turn({ right: 0, down: -KEY_DRAG_PIXELS }),
  ArrowDown: (camera) => camera.turn({ right: 0, down: KEY_DRAG_PIXELS }),
  "+": (camera) => camera.scaleDistance(ZOOM_IN_FACTOR),
  // On many keyboards this is the plus key without Shift.
  "=": (camera) => camera.scaleDistance(ZOOM_IN_FACTOR),
  "-": (camera) => camera.scaleDistance(ZOOM_OUT_FACTOR),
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
    const action = KEY_ACTIONS[event.key];
    const isBrowserShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (!action || isBrowserShortcut) {
      return;
    }
    event.preventDefault();
    action(camera);
    onMoved();
  };
}

/**
 * One pointer turns the mesh, and two zoom.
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
    const other = [...pointers.values()].find((pointer) => pointer !== previous);
    if (other) {
      camera.scaleDistance(pixelsApart(previous, other) / pixelsApart(event, other));
    } else {
      const right = event.clientX - previous.clientX;
      const down = event.clientY - previous.clientY;
      camera.turn({ right, down });
    }
    pointers.set(event.pointerId, event);
    onMoved();
  };
}

/**
 * Never 0, so that it can be divided by.
 * @param {PointerEvent} a
 * @param {PointerEvent} b
 */
function pixelsApart(a, b) {
  return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;
}
