// The viewer's shaders, and the values that they take.

/**
 * What stays the same through one frame.
 * @typedef {object} Frame
 * @property {number[]} target The point that the camera looks at.
 * @property {number[]} rotation From the mesh's axes to the camera's, row by row.
 * @property {number} distance From the camera to that point.
 * @property {number[]} clipPlanes The least and the greatest depth that is drawn.
 * @property {number[]} lensScale The projection's scale along x and y.
 * @property {boolean} showsColor
 */

export const ATTRIBUTES = {
  position: { location: 0, components: 3 },
  normal: { location: 1, components: 3 },
  litColor: { location: 2, components: 4 },
  unlitColor: { location: 3, components: 4 },
  uv: { location: 4, components: 2 },
};

const VERTEX_SHADER = `#version 300 es
layout(location = ${ATTRIBUTES.position.location}) in vec3 position;
layout(location = ${ATTRIBUTES.normal.location}) in vec3 normal;
layout(location = ${ATTRIBUTES.litColor.location}) in vec4 litColor;
layout(location = ${ATTRIBUTES.unlitColor.location}) in vec4 unlitColor;
layout(location = ${ATTRIBUTES.uv.location}) in vec2 uv;

uniform mat3 modelAxes;
uniform vec3 modelOrigin;
uniform vec3 target;
uniform mat3 rotation;
uniform float eyeDistance;
uniform vec2 clipPlanes;
uniform vec2 lensScale;
uniform bool showsColor;
uniform bool drawsEdges;

out vec4 color;
out vec3 viewNormal;
out vec2 decalPlace;

const float GREY = 0.8;
const float GAMMA = 2.2;
const vec4 EDGE_COLOR = vec4(0, 0, 0, 0.55);

vec4 project(vec3 point) {
  float near = clipPlanes.x;
  float far = clipPlanes.y;
  float depth = (point.z * (far + near) + 2.0 * far * near) / (near - far);
  return vec4(point.xy * lensScale, depth, -point.z);
}

// Never 0, so that it can be divided by.
float brightness(vec3 rgb) {
  return max(rgb.r, max(rgb.g, max(rgb.b, 1e-4)));
}

vec4 faceColor() {
  vec3 shown = litColor.rgb;
  if (!showsColor) {
    float light = min(brightness(shown) / brightness(unlitColor.rgb), 1.0);
    shown = vec3(GREY * light);
  }
  // The game blends sRGB colours across a face, so this does too.
  return vec4(pow(shown, vec3(1.0 / GAMMA)), litColor.a);
}

void main() {
  vec3 turned = rotation * (modelAxes * position + (modelOrigin - target));
  gl_Position = project(turned - vec3(0, 0, eyeDistance));
  color = drawsEdges ? EDGE_COLOR : faceColor();
  viewNormal = rotation * modelAxes * normal;
  decalPlace = uv;
}`;

const FRAGMENT_SHADER = `#version 300 es
precision highp float;

in vec4 color;
in vec3 viewNormal;
in vec2 decalPlace;

uniform bool showsDecal;
uniform sampler2D decal;

out vec4 pixel;

// A weak lamp above the camera's left shows the shape where no light is baked.
const vec3 TOWARDS_LAMP = vec3(-0.4, 0.7, 0.6);
const float LAMP_STRENGTH = 0.4;
const float AMBIENT_STRENGTH = 0.72;

void main() {
  vec3 surface = color.rgb;
  if (showsDecal) {
    vec4 texel = texture(decal, decalPlace);
    surface = mix(surface, texel.rgb, texel.a);
  }
  float facing = max(dot(normalize(viewNormal), normalize(TOWARDS_LAMP)), 0.0);
  vec3 shaded = surface * (AMBIENT_STRENGTH + LAMP_STRENGTH * facing);
  pixel = vec4(shaded, 1) * color.a;
}`;

export class Program {
  /** @type {Map<string, WebGLUniformLocation | null>} */
  #locations = new Map();
  #gl;
  #program;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#program = gl.createProgram();
    this.#attachShader(gl.VERTEX_SHADER, VERTEX_SHADER);
    this.#attachShader(gl.FRAGMENT_SHADER, FRAGMENT_SHADER);
    gl.linkProgram(this.#program);
  }

  /** @param {Frame} frame */
  use(frame) {
    const gl = this.#gl;
    gl.useProgram(this.#program);
    gl.uniform3fv(this.#uniform("target"), frame.target);
    gl.uniform2fv(this.#uniform("clipPlanes"), frame.clipPlanes);
    gl.uniformMatrix3fv(this.#uniform("rotation"), /* transpose */ true, frame.rotation);
    gl.uniform1f(this.#uniform("eyeDistance"), frame.distance);
    gl.uniform2fv(this.#uniform("lensScale"), frame.lensScale);
    gl.uniform1i(this.#uniform("showsColor"), Number(frame.showsColor));
  }

  /** @param {import("./vectors.js").Matrix} matrix Where what is drawn from now on stands. */
  place(matrix) {
    this.#gl.uniformMatrix3fv(this.#uniform("modelAxes"), /* transpose */ false, matrix, 0, 9);
    this.#gl.uniform3fv(this.#uniform("modelOrigin"), matrix, 9, 3);
  }

  /**
   * What is drawn from now on has the mesh's colours.
   * @param {boolean} showsDecal Whether the bound texture lies over them.
   */
  shadeFaces(showsDecal) {
    this.#gl.uniform1i(this.#uniform("showsDecal"), Number(showsDecal));
    this.#gl.uniform1i(this.#uniform("drawsEdges"), 0);
  }

  /** What is drawn from now on has the wireframe's colour. */
  shadeEdges() {
    this.#gl.uniform1i(this.#uniform("showsDecal"), 0);
    this.#gl.uniform1i(this.#uniform("drawsEdges"), 1);
  }

  /** @param {string} name */
  #uniform(name) {
    const location = this.#locations.get(name) ?? this.#gl.getUniformLocation(this.#program, name);
    this.#locations.set(name, location);
    return location;
  }

  /**
   * @param {GLenum} kind
   * @param {string} source
   */
  #attachShader(kind, source) {
    const gl = this.#gl;
    const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(this.#program, shader);
  }
}
