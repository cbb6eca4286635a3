// Runs viewer-load, which is built beside the program, against a test's own server.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { Child, PROGRAM } from "./server.js";

/** Resolves to the JSON object that a program beside glidercast prints. */
export async function runTool(name, args = []) {
  const child = new Child(join(dirname(PROGRAM), name), args.map(String));
  assert.equal(await child.exited, 0, child.output);
  return JSON.parse(/^\{.*\}$/m.exec(child.output)[0]);
}

export function viewerLoad(server, viewers, seconds, ...flags) {
  return runTool("viewer-load", ["--url", server.wsUrl, "--viewers", viewers, "--seconds", seconds, ...flags]);
}
