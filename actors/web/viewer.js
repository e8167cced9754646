// A mesh in WebGL 2, with a camera that orbits it by pointer or keyboard.

/** @typedef {import("./glb.js").Part} Part */
/** @typedef {{ wireframe: boolean, color: boolean, light: boolean }} Style */
/** @typedef {{ part: Part, vertices: WebGLVertexArrayObject, buffers: WebGLBuffer[], faces: WebGLBuffer, edges?: WebGLBuffer }} Uploaded */

const VERTEX_SHADER = `#version 300 es
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 lit;
layout(location = 3) in vec4 unlit;
uniform mat3 turn;
uniform vec4 sphere;
uniform vec3 lens;
uniform vec3 style;
out vec4 color;
out vec3 facing;
float brightest(vec3 c) { return max(c.r, max(c.g, max(c.b, 1e-4))); }
void main() {
  vec3 seen = turn * (position - sphere.xyz) / sphere.w - vec3(0, 0, lens.z);
  float near = max(lens.z - 1.05, 0.01), far = lens.z + 1.05;
  gl_Position = vec4(seen.xy * lens.xy, (seen.z * (far + near) + 2.0 * far * near) / (near - far), -seen.z);
  vec3 shown = style.y > 0.0 ? lit.rgb : unlit.rgb;
  if (style.x == 0.0) shown = vec3(0.8 * min(brightest(shown) / brightest(unlit.rgb), 1.0));
  // The game blends sRGB colours across a face, so this does too.
  color = style.z > 0.0 ? vec4(0, 0, 0, 0.55) : vec4(pow(shown, vec3(1.0 / 2.2)), lit.a);
  facing = turn * normal;
}`;
const FRAGMENT_SHADER = `#version 300 es
precision mediump float;
in vec4 color;
in vec3 facing;
out vec4 pixel;
void main() {
  float lamp = max(dot(normalize(facing), normalize(vec3(-0.4, 0.7, 0.6))), 0.0);
  pixel = vec4(color.rgb * (0.72 + 0.4 * lamp), 1) * color.a;
}`;
const FOCAL_LENGTH = 2.8;
const TURN_PER_PIXEL = 0.008;

export class Viewer {
  /** @type {Uploaded[]} */
  #parts = [];
  /** @type {Style} */
  #style = { wireframe: false, color: true, light: true };
  #sphere = [0, 0, 0, 1];
  // The pose of the icons.
  #camera = { yaw: 0.93, pitch: 0.34, distance: 3.05 };
  #frame = 0;
  #gl;
  #canvas;
  #program;

  /** @param {HTMLCanvasElement} canvas @param {AbortSignal} signal Frees the graphics memory. */
  static on(canvas, signal) {
    const gl = canvas.getContext("webgl2", { preserveDrawingBuffer: true });
    return gl && new Viewer(canvas, gl, signal);
  }

  /** @param {HTMLCanvasElement} canvas @param {WebGL2RenderingContext} gl @param {AbortSignal} signal */
  constructor(canvas, gl, signal) {
    this.#canvas = canvas;
    this.#gl = gl;
    this.#program = gl.createProgram();
    for (const [kind, source] of /** @type {const} */ ([
      [gl.VERTEX_SHADER, VERTEX_SHADER],
      [gl.FRAGMENT_SHADER, FRAGMENT_SHADER],
    ])) {
      const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.#program, shader);
    }
    gl.linkProgram(this.#program);
    const resizing = new ResizeObserver(() => this.#redraw());
    resizing.observe(canvas);
    signal.addEventListener("abort", () => {
      resizing.disconnect();
      this.show([]);
    });
    this.#listen();
  }

  /** @param {Part[]} parts @param {Part[]} [unlitParts] The same parts with their colours before the bake. */
  show(parts, unlitParts) {
    const gl = this.#gl;
    for (const { vertices, buffers } of this.#parts) {
      gl.deleteVertexArray(vertices);
      buffers.forEach((buffer) => gl.deleteBuffer(buffer));
    }
    this.#parts = parts.map((part, index) => {
      const vertices = gl.createVertexArray();
      gl.bindVertexArray(vertices);
      const unlit = unlitParts?.[index]?.colors;
      const arrays = [
        part.positions,
        part.normals,
        part.colors,
        unlit?.length === part.colors.length ? unlit : part.colors,
      ];
      const buffers = arrays.map((array, location) => {
        const buffer = this.#upload(gl.ARRAY_BUFFER, array);
        gl.enableVertexAttribArray(location);
        gl.vertexAttribPointer(location, location < 2 ? 3 : 4, gl.FLOAT, false, 0, 0);
        return buffer;
      });
      const faces = this.#upload(gl.ELEMENT_ARRAY_BUFFER, part.indices);
      return { part, vertices, faces, buffers: [...buffers, faces] };
    });
    const spans = [0, 1, 2].map((axis) => ({
      low: parts.reduce((low, part) => Math.min(low, part.min[axis] ?? low), Infinity),
      high: parts.reduce((high, part) => Math.max(high, part.max[axis] ?? high), -Infinity),
    }));
    this.#sphere = [
      ...spans.map(({ low, high }) => (low + high) / 2),
      Math.hypot(...spans.map(({ low, high }) => high - low)) / 2,
    ];
    this.#redraw();
  }

  /** @param {Style} style */
  restyle(style) {
    this.#style = style;
    this.#redraw();
  }

  /** @param {GLenum} target @param {Float32Array | Uint16Array} array */
  #upload(target, array) {
    const buffer = this.#gl.createBuffer();
    this.#gl.bindBuffer(target, buffer);
    this.#gl.bufferData(target, array, this.#gl.STATIC_DRAW);
    return buffer;
  }

  #listen() {
    const canvas = this.#canvas;
    /** @type {Map<number, PointerEvent>} */
    const pointers = new Map();
    /** @param {PointerEvent} a @param {PointerEvent} b */
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, event);
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
    canvas.onpointermove = (event) => {
      const before = pointers.get(event.pointerId);
      if (!before) return;
      const other = [...pointers.values()].find((pointer) => pointer !== before);
      if (other) this.#move(0, 0, apart(before, other) / apart(event, other));
      else this.#move(event.clientX - before.clientX, event.clientY - before.clientY, 1);
      pointers.set(event.pointerId, event);
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.#move(0, 0, 1.1 ** Math.sign(event.deltaY));
    };
    /** @type {Record<string, [number, number, number]>} */
    const keys = {
      ArrowLeft: [-20, 0, 1],
      ArrowRight: [20, 0, 1],
      ArrowUp: [0, -20, 1],
      ArrowDown: [0, 20, 1],
      "+": [0, 0, 0.9],
      "=": [0, 0, 0.9],
      "-": [0, 0, 1.1],
    };
    canvas.onkeydown = (event) => {
      const move = keys[event.key];
      if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.#move(...move);
    };
  }

  /** @param {number} right In pixels. @param {number} down In pixels. @param {number} zoom A factor on the distance. */
  #move(right, down, zoom) {
    const { yaw, pitch, distance } = this.#camera;
    this.#camera = {
      yaw: yaw - right * TURN_PER_PIXEL,
      pitch: Math.max(-1.55, Math.min(1.55, pitch + down * TURN_PER_PIXEL)),
      distance: Math.max(0.05, Math.min(12, distance * zoom)),
    };
    this.#redraw();
  }

  #redraw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    const [gl, canvas, { yaw, pitch, distance }] = [this.#gl, this.#canvas, this.#camera];
    const [width, height] = [
      canvas.clientWidth * devicePixelRatio || 1,
      canvas.clientHeight * devicePixelRatio || 1,
    ];
    Object.assign(canvas, { width, height });
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.useProgram(this.#program);
    [gl.DEPTH_TEST, gl.CULL_FACE, gl.BLEND, gl.POLYGON_OFFSET_FILL].forEach((feature) =>
      gl.enable(feature),
    );
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    gl.polygonOffset(1, 1);

    const uniform = (/** @type {string} */ name) => gl.getUniformLocation(this.#program, name);
    const [sinYaw, cosYaw, sinPitch, cosPitch] = [
      Math.sin(yaw),
      Math.cos(yaw),
      Math.sin(pitch),
      Math.cos(pitch),
    ];
    const towardsEye = [sinYaw * cosPitch, sinPitch, cosYaw * cosPitch];
    gl.uniformMatrix3fv(uniform("turn"), true, [
      cosYaw,
      0,
      -sinYaw,
      -sinYaw * sinPitch,
      cosPitch,
      -cosYaw * sinPitch,
      ...towardsEye,
    ]);
    gl.uniform4fv(uniform("sphere"), this.#sphere);
    const side = FOCAL_LENGTH * Math.min(width, height);
    gl.uniform3f(uniform("lens"), side / width, side / height, distance);

    // Glass goes last and from the back, each brick being a part of its own.
    /** @param {Uploaded} uploaded */
    const turnOf = ({ part }) =>
      part.transparent
        ? towardsEye.reduce(
            (sum, along, axis) => sum + along * ((part.min[axis] ?? 0) + (part.max[axis] ?? 0)),
            0,
          )
        : -1e30;
    this.#parts.sort((a, b) => turnOf(a) - turnOf(b));
    for (const asEdges of this.#style.wireframe ? [false, true] : [false]) {
      gl.uniform3f(
        uniform("style"),
        Number(this.#style.color),
        Number(this.#style.light),
        Number(asEdges),
      );
      for (const uploaded of this.#parts) {
        gl.bindVertexArray(uploaded.vertices);
        gl.depthMask(!uploaded.part.transparent && !asEdges);
        gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, asEdges ? this.#edges(uploaded) : uploaded.faces);
        gl.drawElements(
          asEdges ? gl.LINES : gl.TRIANGLES,
          uploaded.part.indices.length * (asEdges ? 2 : 1),
          gl.UNSIGNED_SHORT,
          0,
        );
      }
    }
  }

  /** @param {Uploaded} uploaded */
  #edges(uploaded) {
    if (!uploaded.edges) {
      const { indices } = uploaded.part;
      // Each triangle's corners as 0 1, 1 2, 2 0.
      const ends = new Uint16Array(indices.length * 2).map(
        (_, at) => indices[3 * Math.floor(at / 6) + (Math.ceil((at % 6) / 2) % 3)] ?? 0,
      );
      uploaded.edges = this.#upload(this.#gl.ELEMENT_ARRAY_BUFFER, ends);
      uploaded.buffers.push(uploaded.edges);
    }
    return uploaded.edges;
  }
}
