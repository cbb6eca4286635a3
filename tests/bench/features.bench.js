// Every feature, timed as its user waits for it.
// Arguments choose the parts: small, default, huge, pace, max, rules, stall, vast.
import { temporaryFolder } from "../support/server.js";
import { milliseconds, row, timed } from "./features/measure.js";
import { RUNNING } from "./features/running.js";
import { timeWaits } from "./features/waits.js";

const WORLDS = {
  small: { width: 613, height: 401, rule: "B368/S245", repeats: 3, generations: 3000, fileDensity: "0.3" },
  default: { width: 4096, height: 4096, rule: "B3/S23", repeats: 3, generations: 3000, fileDensity: "0.3" },
  huge: { width: 32768, height: 32768, rule: "B36/S125", repeats: 1, generations: 30, fileDensity: "0.002" },
};

// A shader cache of its own, so that what is called never compiled is so on every run.
process.env.XDG_CACHE_HOME = temporaryFolder();

const chosen = (parts) => Object.entries(parts).filter(([name]) => process.argv.length === 2 || process.argv.includes(name));

function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 3);
  return `${Number((bytes / 1000 ** power).toPrecision(2))} ${["B", "kB", "MB", "GB"][power]}`;
}

function header(...titles) {
  row(...titles);
  row(...titles.map(() => "---"));
}

const worlds = chosen(WORLDS);
if (worlds.length) {
  const rows = new Map();
  for (const [, world] of worlds) {
    await timeWaits(world, (feature, through, times, bytes) => {
      const key = `${feature} | ${through}`;
      rows.set(key, [...(rows.get(key) ?? []), `${times.map(milliseconds).join(" / ").replace(" ms /", " /")} (${size(bytes)})`]);
    });
  }
  const [from, to] = [Buffer.alloc(2 ** 27, 1), Buffer.alloc(2 ** 27, 2)];
  const copying = from.length / (await timed(() => from.copy(to)));
  console.log(`In brackets is the floor: the bytes to move, of which one core copies ${size(copying)} a millisecond.
HTTP is timed until the reply, the WebSocket until the picture shows the change too; both wait for the disk.
The must is 100 ms on 4096x4096, files aside. Starts have a warm shader cache.\n`);
  header("Feature", "Through", ...worlds.map(([, { width, height, rule }]) => `${width}x${height}, ${rule}`));
  for (const [key, cells] of rows) row(key, ...cells);
  console.log();
}

if (chosen(RUNNING).length) header("While running", "Measured", "Must");
for (const [, part] of chosen(RUNNING)) await part();
