// The pixels are the server's cells.
import { test } from "node:test";
import { serve } from "../support/server.js";
import { expectWorld, openViewer, shareBrowser } from "./viewer.js";

shareBrowser();

test("two pages draw the server's cells, and each sees the other's changes", async (t) => {
  const server = await serve(t, ["--size", "1001x777", "--seed", 1, "--paused"]);
  const ada = await openViewer(t, server, "x=0&y=0&zoom=1");
  const bob = await openViewer(t, server, "x=400&y=-300&zoom=1&predict=0");
  const bothMatch = async (when) => {
    await ada.expectServersCells(`the first page ${when}`);
    await bob.expectServersCells(`the second page ${when}`);
  };
  await bothMatch("at the start");

  await ada.click("World");
  await ada.field("Seed").fill("42");
  await ada.click("Reseed");
  await bob.shows("#news", /reseeded/);
  await bothMatch("after a reseed");

  await bob.click("World");
  await bob.field("Width").fill("500");
  await bob.click("Resize");
  await bob.field("Rule").fill("highlife");
  await bob.click("Set rule");
  await expectWorld(server, { width: 500, rule: "B36/S23" });
  await ada.shows("#rule-shown", /^B36\/S23$/);
  await server.command({ op: "step", generations: 5 });
  await bothMatch("after a resize");
});
