// Seeded random rules of every family, on torus and plane, against bgolly cell for cell.
// RULE_ROUNDS=50 tries more of each; RULE_SEED picks other ones.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";

import { gollyRun } from "../support/golly.js";
import {
  assertSameCells,
  decodeRle,
  encodeRle,
  population,
  randomWorld,
  seededRandom,
  trim,
} from "../support/reference.js";
import { PROGRAM } from "../support/server.js";

const ROUNDS = Number(process.env.RULE_ROUNDS ?? 2);
const SEED = Number(process.env.RULE_SEED ?? 1);
const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const LETTERS = ["", "ce", "cekain", "cekainyqjr", "cekainyqjrtwz"];

class Dice {
  constructor(seed) {
    this.random = seededRandom(seed);
  }

  between(low, high) {
    return low + Math.floor(this.random() * (high - low + 1));
  }

  pick(choices) {
    return choices[this.between(0, choices.length - 1)];
  }

  some(choices) {
    return [...choices].filter(() => this.random() < 0.5);
  }

  counts(low, high) {
    return this.some("012345678".slice(low, high + 1)).join("");
  }

  /** Unsorted and not always shortest, so that printing has work to do. */
  hensel(low) {
    const lettered = (count) =>
      count + this.pick(["", "-"]) + this.some(LETTERS[Math.min(count, 8 - count)]).join("");
    return [...this.counts(low, 8)].map(lettered).join("");
  }

  map(length, first = BASE64) {
    return `MAP${this.pick(first)}${Array.from({ length: length - 1 }, () => this.pick(BASE64)).join("")}`;
  }

  states() {
    return this.pick([3, 4, this.between(2, 20), this.between(21, 255), 256]);
  }
}

function generations(dice, lists, suffix = "") {
  const states = dice.states();
  return { rule: `${lists}/${states}${suffix}`, states };
}

/** Limits near the soup's mean count keep the first generations sensitive to every cell. */
function largerThanLife(dice, shape, { range = dice.between(1, 12), states = 2, b0 = false } = {}) {
  const area = {
    M: (2 * range + 1) ** 2,
    N: 2 * range * (range + 1) + 1,
    C: Math.floor(3 * range * (range + 1)),
  }[shape];
  const span = (low) =>
    `${low}..${Math.min(area - 1, Math.floor(area * (0.5 + (0.4 * dice.random()) / range)))}`;
  const low = () => dice.between(1, Math.floor(area * 0.4));
  const rule = `R${range},C${states},M${dice.between(0, 1)},S${span(low())},B${span(b0 ? 0 : low())},N${shape}`;
  return { rule, states, range };
}

const FAMILIES = {
  "B/S": (dice) => ({ rule: `B${dice.counts(1, 8)}/S${dice.counts(0, 8)}` }),
  "von Neumann": (dice) => ({ rule: `B${dice.counts(0, 4)}/S${dice.counts(0, 4)}V` }),
  hexagonal: (dice) => ({ rule: `B${dice.counts(0, 6)}/S${dice.counts(0, 6)}H` }),
  "B0 without S8": (dice) => ({ rule: `B0${dice.counts(1, 8)}/S${dice.counts(0, 7)}` }),
  "B0 with S8": (dice) => ({ rule: `B0${dice.counts(1, 8)}/S${dice.counts(0, 7)}8` }),
  Hensel: (dice) => ({ rule: `B${dice.hensel(1)}/S${dice.hensel(0)}` }),
  "Hensel with B0": (dice) => ({ rule: `B0${dice.hensel(1)}/S${dice.hensel(0)}` }),
  MAP: (dice) => ({ rule: dice.map(86) }),
  "hexagonal MAP": (dice) => ({ rule: dice.map(22) }),
  "von Neumann MAP": (dice) => ({ rule: dice.map(6) }),
  Wolfram: (dice) => ({ rule: `W${2 * dice.between(0, 127)}` }),
  Generations: (dice) => generations(dice, `${dice.counts(0, 8)}/${dice.counts(1, 8)}`),
  "Generations with V or H": (dice) =>
    generations(dice, `${dice.counts(0, 4)}/${dice.counts(1, 4)}`, dice.pick("VH")),
  "Generations with Hensel": (dice) => generations(dice, `${dice.hensel(0)}/${dice.hensel(1)}`),
  "Generations with MAP": (dice) =>
    generations(dice, dice.map(dice.pick([86, 22, 6]), BASE64.slice(0, 32))),
  "Larger than Life, square": (dice) => largerThanLife(dice, "M"),
  "Larger than Life, diamond": (dice) => largerThanLife(dice, "N"),
  "Larger than Life, circle": (dice) => largerThanLife(dice, "C"),
  "Larger than Life with states": (dice) =>
    largerThanLife(dice, dice.pick("MNC"), { states: dice.states() }),
  "Larger than Life with B0": (dice) => largerThanLife(dice, dice.pick("MNC"), { b0: true }),
  "Larger than Life, long range": (dice) =>
    largerThanLife(dice, dice.pick("MNC"), { range: dice.between(13, 150) }),
};

async function run(rle, steps) {
  const args = ["run", "--pattern", "-", "--generations", `${steps}`, "--out", "-"];
  const running = promisify(execFile)(PROGRAM, args, { maxBuffer: Infinity });
  running.child.stdin.end(rle);
  return decodeRle((await running).stdout);
}

/** Returns the population, since agreeing on an empty world proves little. */
async function compare(dice, { rule, states = 2, range = 1 }, edges) {
  const [width, height] = [150, 40].map((most) => 2 * (range + dice.between(1, most)) + 1);
  const steps = dice.between(1, range > 1 ? 5 : 40);
  const rle = encodeRle(randomWorld(width, height, dice.random, { states }), { rule, edges });
  const [ours, golly] = await Promise.all([run(rle, steps), gollyRun(rle, steps)]);
  const expected = decodeRle(golly.rle);
  assert.equal(ours.rule, expected.rule);
  assertSameCells(
    trim(ours),
    trim(expected),
    `${rule} on ${width}x${height} ${edges}, generation ${steps}`,
  );
  return population(ours);
}

Object.entries(FAMILIES).forEach(([family, invent], index) => {
  test(`${family} rules match Golly`, async () => {
    const dice = new Dice(SEED * 1000 + index);
    let cells = 0;
    for (let round = 0; round < ROUNDS; round++)
      cells += await compare(dice, invent(dice), round % 2 ? "dead" : "torus");
    assert(cells > 0, "every soup died");
  });
});
