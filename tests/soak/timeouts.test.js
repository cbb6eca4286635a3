// The time limits that are too long for the quick tests.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { join } from "../support/client.js";
import { serve, temporaryFolder, until } from "../support/server.js";
import { head, Raw } from "../support/sockets.js";

const SMALL = ["--size", "64x64", "--paused"];

describe("long waits", { concurrency: true, timeout: 120_000 }, () => {
  test("a WebSocket that answers no ping is closed after 45 s, and one that does is kept", async (t) => {
    const server = await serve(t, SMALL);
    const alive = await join(t, server);
    const began = performance.now();
    await (
      await join(t, server, { socket: { autoPong: false } })
    ).closed;
    assert.ok(performance.now() - began > 45_000);
    await alive.command({ op: "parse", pattern: "o!" });
  });

  test("a download that is not read is dropped, and frees what it held", async (t) => {
    const server = await serve(t, ["--paused"]);
    new Raw(t, server, head("GET /api/pattern")).socket.pause();
    await until(async () => (await server.metrics()).glidercast_held_bytes > 1 << 20);
    await until(async () => (await server.metrics()).glidercast_held_bytes === 0);
  });

  test("an HTTP request waits for its step as long as that takes, until it is cancelled", async (t) => {
    const server = await serve(t, ["--size", "1024x1024", "--rule", "B2/S", "--paused"]);
    const stepping = server.command({ op: "step", generations: 1e12 });
    await sleep(20_000);
    await server.command({ op: "cancel" });
    assert.equal((await stepping).cancelled, true);
  });

  test("/healthz fails once the simulation has hung for 30 s", async (t) => {
    const folder = temporaryFolder();
    const server = await serve(t, [...SMALL, "--state", folder]);
    await server.command({ op: "save", name: "A" });
    // A pipe that nobody writes stands in for a disk that has stopped answering.
    rmSync(`${folder}/named-41`);
    execFileSync("mkfifo", [`${folder}/named-41`]);
    const controller = await join(t, server, { token: server.token });
    controller.send({ op: "restore", name: "A" });
    await until(async () => (await server.fetch("healthz")).status === 503, "/healthz to fail", 60);
    await server.kill();
  });
});
