// Golly's batch program, bgolly, as the oracle and as the peer in benchmarks.
import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

const RULE_TABLES = "/usr/share/golly/Rules/";

/** Which of Golly's algorithms runs a rule, given in Golly's own spelling. */
export function gollyAlgorithm(rule) {
  if (/^R\d/i.test(rule)) return "Larger than Life";
  const generations = /^MAP/.test(rule) ? /^MAP(.{6}|.{22}|.{86})(==)?\/\d+(:|$)/ : /\/.*\//;
  return generations.test(rule) ? "Generations" : "QuickLife";
}

/**
 * Runs a pattern file up to the absolute `generation`. `rle` is trimmed and has no position,
 * so compare it with trim() of a world. `seconds` includes reading and writing.
 */
export async function gollyRunFile(path, generation, algorithm) {
  const folder = await mkdtemp(join(tmpdir(), "glidercast-golly-"));
  try {
    const out = join(folder, "out.rle");
    const started = performance.now();
    const options = ["-q", "-q", "-s", RULE_TABLES, "-a", algorithm, "-m", `${generation}`];
    await promisify(execFile)("bgolly", [...options, "-o", out, path]);
    const seconds = (performance.now() - started) / 1000;
    return { rle: await readFile(out, "latin1"), seconds };
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** The same for RLE text, whose header chooses the algorithm. */
export async function gollyRun(rle, generation) {
  const folder = await mkdtemp(join(tmpdir(), "glidercast-golly-"));
  try {
    const path = join(folder, "in.rle");
    await writeFile(path, rle);
    return await gollyRunFile(
      path,
      generation,
      gollyAlgorithm(/^x.*rule *= *(\S+)/m.exec(rle)?.[1] ?? ""),
    );
  } finally {
    await rm(folder, { recursive: true });
  }
}
