// Stopwatches that wait for events, since polling would blur times this short.
import { connect } from "../../support/client.js";

export const VIEW = { x: -960, y: -540, width: 1920, height: 1080 };

export const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
export const milliseconds = (time) => `${time.toFixed(time < 10 ? 1 : 0)} ms`;
export const median = (times) => times.slice().sort((a, b) => a - b)[times.length >> 1];

export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

function eventWhere(client, event, check) {
  return new Promise((resolve) => {
    const look = (value) => {
      if (!check(value)) return;
      client.off(event, look);
      resolve(value);
    };
    client.on(event, look);
  });
}

export async function frameWhere(client, check) {
  if (!client.frame || !check(client.frame)) await eventWhere(client, "frame", check);
}

/** A controller, once it has its first frame. */
export async function watch(server, view = VIEW) {
  const client = await connect(server, { hello: false, decode: false });
  client.send({ op: "hello", token: server.token });
  client.view(view);
  await frameWhere(client, () => true);
  return client;
}

/** Sends a command, and resolves once it is both acknowledged and in the picture. */
export async function seen(client, command) {
  client.send(command);
  const { ok, error, revision, generation } = await eventWhere(client, "text", (text) => "ok" in text);
  if (!ok) throw new Error(error);
  await frameWhere(client, (frame) => frame.revision >= revision && frame.generation >= generation);
}

/** The longest time between two frames while `work` runs. */
export async function longestGap(client, work) {
  const nextFrame = () => eventWhere(client, "frame", () => true);
  await nextFrame();
  let [last, longest] = [performance.now(), 0];
  const note = () => ([last, longest] = [performance.now(), Math.max(longest, performance.now() - last)]);
  client.on("frame", note);
  await work();
  await nextFrame();
  client.off("frame", note);
  return longest;
}

export function wholeWorld({ width, height }) {
  const level = Math.max(Math.ceil(Math.log2(Math.max(width, height) / 1024)), 1);
  return { x: -(width >> 1), y: -(height >> 1), width, height, level };
}
