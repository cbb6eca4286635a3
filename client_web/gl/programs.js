// Which files of shaders/viewer/ make up each program.

/** @typedef {(file: string) => string} ReadShader */

const THEMES = ["classic", "aurora", "paper", "ember"];
const PRELUDE = "prelude.glsl";

/** @type {Record<string, string[]>} The vertex shader, then the parts of the fragment shader. */
export const PROGRAMS = {
  move: ["quad.vert", "tiles.glsl", "move.frag"],
  predict: ["quad.vert", "tiles.glsl", "predict.frag"],
  strips: ["quad.vert", "tiles.glsl", "strips.frag"],
  ages: ["quad.vert", "tiles.glsl", "sample.glsl", "ages.frag"],
  sprites: ["sprite.vert", "sprite.frag"],
  ...Object.fromEntries(
    THEMES.flatMap((theme) => {
      const painter = ["quad.vert", "tiles.glsl", "sample.glsl", `theme_${theme}.glsl`, "paint.glsl"];
      return [
        [`${theme}-ink`, [...painter, "ink.frag"]],
        [theme, [...painter, "caption.glsl", "scene.frag"]],
      ];
    }),
  ),
};

/** @param {Record<string, number | boolean>} values */
export const defines = (values) =>
  Object.entries(values)
    .map(([name, value]) => `#define ${name} ${+value}\n`)
    .join("");

/**
 * @param {ReadShader} read
 * @param {string} name One of PROGRAMS.
 * @param {string} head GLSL to go before the fragment shader's files.
 */
export function compose(read, name, head) {
  const [vertex, ...parts] = PROGRAMS[name].map(read);
  return { vert: read(PRELUDE) + vertex, frag: [read(PRELUDE), head, ...parts].join("\n") };
}
