// Programs, textures and passes on one WebGL2 context. All of it dies with the context.
import { sleep } from "../base/timing.js";
import { compose, defines } from "./programs.js";

const FENCE_POLL_MS = 10;

const GL = globalThis.WebGL2RenderingContext ?? {};

/** Internal format, format and type. */
export const FORMATS = {
  bits: [GL.RGBA32UI, GL.RGBA_INTEGER, GL.UNSIGNED_INT],
  numbers: [GL.R8UI, GL.RED_INTEGER, GL.UNSIGNED_BYTE],
  grey: [GL.R8, GL.RED, GL.UNSIGNED_BYTE],
  pair: [GL.RG8, GL.RG, GL.UNSIGNED_BYTE],
  colour: [GL.RGBA8, GL.RGBA, GL.UNSIGNED_BYTE],
};

export class Texture {
  #gl;
  #format;
  /** @type {WebGLFramebuffer | null} */
  #framebuffer = null;
  width = 0;
  height = 0;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {number[]} format One of FORMATS.
   * @param {number} filter
   */
  constructor(gl, format, filter = gl.NEAREST) {
    this.#gl = gl;
    this.#format = format;
    this.handle = gl.createTexture();
    this.resize(1, 1);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
  }

  /**
   * A new size, of at least one texel, starts blank.
   * @param {number} across
   * @param {number} down
   */
  resize(across, down) {
    const [width, height] = [Math.max(across, 1), Math.max(down, 1)];
    if (width === this.width && height === this.height) return;
    const gl = this.#gl;
    const [internal, format, type] = this.#format;
    [this.width, this.height] = [width, height];
    gl.bindTexture(gl.TEXTURE_2D, this.handle);
    gl.texImage2D(gl.TEXTURE_2D, 0, internal, width, height, 0, format, type, null);
  }

  /** @param {ArrayBufferView} data */
  write(data, x = 0, y = 0, width = this.width, height = this.height) {
    const gl = this.#gl;
    gl.bindTexture(gl.TEXTURE_2D, this.handle);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, x, y, width, height, this.#format[1], this.#format[2], data);
  }

  /** Makes this the place that is drawn to and read from. */
  target() {
    const gl = this.#gl;
    const fresh = !this.#framebuffer;
    gl.bindFramebuffer(gl.FRAMEBUFFER, (this.#framebuffer ??= gl.createFramebuffer()));
    if (fresh) {
      gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, this.handle, 0);
    }
    gl.viewport(0, 0, this.width, this.height);
  }
}

export class Program {
  #gl;
  #handle;
  /** @type {{ path: string[], type: number, location: WebGLUniformLocation | null }[]} */
  #uniforms = [];

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {string} vertex
   * @param {string} fragment
   * @throws {Error} With the compiler's log.
   */
  constructor(gl, vertex, fragment) {
    this.#gl = gl;
    const handle = (this.#handle = gl.createProgram());
    const shaders = [gl.createShader(gl.VERTEX_SHADER), gl.createShader(gl.FRAGMENT_SHADER)].filter(
      (shader) => shader !== null,
    );
    shaders.forEach((shader, stage) => {
      gl.shaderSource(shader, stage === 0 ? vertex : fragment);
      gl.compileShader(shader);
      gl.attachShader(handle, shader);
    });
    gl.linkProgram(handle);
    if (!gl.getProgramParameter(handle, gl.LINK_STATUS) && !gl.isContextLost()) {
      const logs = shaders.map((shader) => gl.getShaderInfoLog(shader));
      throw new Error(`a shader did not compile: ${logs.join("")}${gl.getProgramInfoLog(handle)}`);
    }
    for (const shader of shaders) gl.deleteShader(shader);

    for (let i = gl.getProgramParameter(handle, gl.ACTIVE_UNIFORMS) - 1; i >= 0; i--) {
      const { name = "", type = 0 } = gl.getActiveUniform(handle, i) ?? {};
      this.#uniforms.push({
        path: name.split("."),
        type,
        location: gl.getUniformLocation(handle, name),
      });
    }
  }

  /**
   * Draws a triangle strip, by default the quad.
   * @param {Record<string, any>} values For each uniform: a number, array, struct or Texture.
   */
  draw(values, vertices = 4) {
    const gl = this.#gl;
    gl.useProgram(this.#handle);
    let unit = 0;
    for (const { path, type, location } of this.#uniforms) {
      const value = path.length === 1 ? values[path[0]] : values[path[0]]?.[path[1]];
      if (value === undefined) continue;
      if (value instanceof Texture) {
        gl.activeTexture(gl.TEXTURE0 + unit);
        gl.bindTexture(gl.TEXTURE_2D, value.handle);
        gl.uniform1i(location, unit++);
      } else if (type === gl.FLOAT) gl.uniform1f(location, value);
      else if (type === gl.FLOAT_VEC2) gl.uniform2fv(location, value);
      else if (type === gl.FLOAT_VEC4) gl.uniform4fv(location, value);
      else if (type === gl.INT) gl.uniform1i(location, value);
      else if (type === gl.INT_VEC2) gl.uniform2iv(location, value);
      else gl.uniform1ui(location, value);
    }
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, vertices);
  }

  delete() {
    this.#gl.deleteProgram(this.#handle);
  }
}

export class Gpu {
  #read;
  /** @type {Map<string, Program>} */
  #programs = new Map();

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {import("./programs.js").ReadShader} read
   */
  constructor(gl, read) {
    this.gl = gl;
    this.#read = read;
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
  }

  /**
   * @param {string} name One of PROGRAMS.
   * @param {string} head GLSL to go before its files.
   */
  compile(name, head) {
    const { vert, frag } = compose(this.#read, name, head);
    return new Program(this.gl, vert, frag);
  }

  /**
   * Compiles on first use.
   * @param {string} name
   * @param {Record<string, number | boolean>} choices
   */
  program(name, choices = {}) {
    const head = defines(choices);
    const program = this.#programs.get(head + name) ?? this.compile(name, head);
    this.#programs.set(head + name, program);
    return program;
  }

  /** Resolves once the GPU has done all that was asked so far, or the context is lost. */
  async finished() {
    const { gl } = this;
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    while (fence && gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.UNSIGNALED) {
      await sleep(FENCE_POLL_MS);
    }
    gl.deleteSync(fence);
  }
}

/** Two textures: passes read the front one and write the back one, and then they swap. */
export class PingPong {
  #back;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {number[]} format
   */
  constructor(gl, format) {
    this.front = new Texture(gl, format);
    this.#back = new Texture(gl, format);
  }

  /**
   * @param {Program} program
   * @param {Record<string, unknown>} values
   */
  pass(program, values, width = this.front.width, height = this.front.height) {
    this.#back.resize(width, height);
    this.#back.target();
    program.draw(values);
    [this.front, this.#back] = [this.#back, this.front];
  }
}
