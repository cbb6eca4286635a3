// Which files of shaders/viewer/ make up each program.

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
    THEMES.map((theme) => [
      theme,
      [
        "quad.vert",
        "tiles.glsl",
        "sample.glsl",
        `theme_${theme}.glsl`,
        "caption.glsl",
        "scene.frag",
      ],
    ]),
  ),
};

/**
 * @param {(name: string) => Promise<string>} read
 * @returns {Promise<Record<string, string>>} Each file's text by name.
 */
export async function loadShaders(read) {
  const names = [...new Set([PRELUDE, ...Object.values(PROGRAMS).flat()])];
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await read(name)])));
}

/** @param {Record<string, number | boolean>} values */
export const defines = (values) =>
  Object.entries(values)
    .map(([name, value]) => `#define ${name} ${+value}\n`)
    .join("");

/**
 * @param {Record<string, string>} sources
 * @param {string} name One of PROGRAMS.
 * @param {string} head GLSL to go before the fragment shader's files.
 */
export function compose(sources, name, head) {
  const [vertex, ...parts] = PROGRAMS[name].map((file) => sources[file]);
  return { vert: sources[PRELUDE] + vertex, frag: [sources[PRELUDE], head, ...parts].join("\n") };
}
