// Writes every variant of the viewer's programs into the folder given, for glslangValidator.
import { readFileSync, writeFileSync } from "node:fs";
import { PROGRAMS, compose, defines } from "../../client_web/gl/programs.js";
import { connect } from "../support/client.js";
import { startServer } from "../support/server.js";

const RULES = ["B3/S23", "B0123478/S01234678", "B2-a/S12", "B2/S34H", "345/2/4", "23/3/200"];

async function ruleFunctions(rule) {
  const server = await startServer(["--size", "64x64", "--rule", rule, "--paused"]);
  const client = await connect(server, { view: { predict: true } });
  const glsl = await client.until(() => client.world?.glsl);
  await client.close();
  await server.stop();
  return glsl;
}

const byPlanes = (choices) => [0, 1, 2, 8].map((PLANES) => defines({ PLANES, ...choices }));
const sceneHeads = [false, true].flatMap((on) =>
  [false, true].flatMap((BARE) => byPlanes({ BLEND: on, BARE, CAPTION: on })),
);
const heads = {
  "predict.frag": await Promise.all(RULES.map(ruleFunctions)),
  "ages.frag": byPlanes(),
  "ink.frag": byPlanes(),
  "scene.frag": sceneHeads,
};

const folder = new URL("../../shaders/viewer/", import.meta.url);
const read = (name) => readFileSync(new URL(name, folder), "utf8");
for (const [name, files] of Object.entries(PROGRAMS)) {
  (heads[files.at(-1)] ?? [""]).forEach((head, variant) => {
    for (const [stage, text] of Object.entries(compose(read, name, head))) {
      writeFileSync(`${process.argv[2]}/${name}-${variant}.${stage}`, text);
    }
  });
}
