// The viewer and the test client read the bytes that tests/unit/wire_test.c holds the server to.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Duplex } from "node:stream";
import { test } from "node:test";
import { createInflateRaw } from "node:zlib";
import { Decoder, inflateFrame } from "../../client_web/stream/decoder.js";
import { checksum, parseMessage } from "../../client_web/stream/records.js";
import { Picture, splitRecords } from "../support/picture.js";

// Node 18's own lacks "deflate-raw". The browser tests use the real one.
globalThis.DecompressionStream = function (format) {
  assert.equal(format, "deflate-raw");
  return Duplex.toWeb(createInflateRaw());
};

const fixture = JSON.parse(readFileSync(new URL("../fixtures/frames/message.json", import.meta.url)));
const bytesOf = (frames) => Buffer.from(frames.flatMap(({ records }) => records).join("").replaceAll(" ", ""), "hex");
const tileOf = (sparse) => Object.assign(new Uint8Array(8192), sparse);

test("the viewer decodes the fixture", async () => {
  const frames = parseMessage(new Uint8Array(bytesOf(fixture.frames)).buffer);
  assert.equal(frames.length, fixture.frames.length);
  const tiles = [];
  const calls = {};
  const sink = { put: (slot, tile) => (tiles[slot] = new Uint8Array(tile.slice().buffer)) };
  for (const name of ["world", "arrange", "overview", "predict", "strips", "check", "ask"]) {
    sink[name] = (...args) => (calls[name] = args);
  }
  const decoder = new Decoder(sink);
  for (const [index, frame] of frames.entries()) {
    const expected = { ...fixture, ...fixture.frames[index] };
    for (const field of ["sequence", "viewers", "generation", "revision", "population"]) {
      assert.equal(frame[field], expected[field], field);
    }
    decoder.apply(frame, await inflateFrame(frame));
    if (!calls.predict) assert.deepEqual(tiles, expected.tiles.map(tileOf), expected.note);
  }
  const last = fixture.frames.at(-1);
  assert.deepEqual(calls.ask, [fixture.ask]);
  assert.deepEqual(calls.predict, [last.generation - 2, 2]);
  assert.equal(calls.strips[1], 2);
  assert.deepEqual(calls.check, [last.tiles.map((tile) => checksum(new Uint32Array(tileOf(tile).buffer)))]);
});

test("the test client decodes the fixture", () => {
  const picture = new Picture();
  for (const frame of fixture.frames) {
    for (const record of splitRecords(bytesOf([frame]))) picture.apply(record);
    assert.equal(picture.frame.generation, frame.generation);
    assert.deepEqual(picture.slots.map(({ cells }) => cells), frame.tiles.map(tileOf), frame.note);
  }
  assert.equal(picture.mismatches, 0);
  assert.equal(picture.overview.shades[0], 3);
});
