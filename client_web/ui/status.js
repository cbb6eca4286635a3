// The figures in the corner, the population chart, and word of anything that stops the picture.
import { byId, cssColour, penOf, setText } from "../base/dom.js";
import { bandwidth, brief, count, dimensions } from "../base/format.js";
import { cellOf, wrap } from "../base/geometry.js";
import { Rate, throttle } from "../base/timing.js";

/** @import { App } from "../controls.js" */

const FIGURES_INTERVAL_MS = 200;
const RATES_INTERVAL_MS = 500;
const CHART_POINTS = 150;

/** @type {Record<string, string | undefined>} */
const TROUBLES = {
  offline: "Offline. Trying to reconnect…",
  stalled: "Waiting for the server…",
  removed: "A controller removed you from this world.",
  lost: "The browser took the graphics away. Waiting for them to come back…",
  private: "This world is private. Open a link from whoever runs it, or enter its token.",
};

/** @param {number[]} populations */
function drawChart(populations) {
  const pen = penOf(byId("chart", HTMLCanvasElement));
  const { width, height } = pen.canvas;
  const [low, high] = [Math.min(...populations), Math.max(...populations)];
  const points = populations.length > 1 ? populations : [low, low];
  pen.clearRect(0, 0, width, height);
  pen.beginPath();
  points.forEach((population, index) => {
    const share = high > low ? (population - low) / (high - low) : 0.5;
    pen.lineTo((index / (points.length - 1)) * width, height - 6 - share * (height - 10));
  });
  const colour = cssColour("--accent");
  Object.assign(pen, {
    strokeStyle: colour,
    fillStyle: colour,
    lineWidth: 3,
    lineJoin: "round",
    globalAlpha: 1,
  });
  pen.stroke();
  pen.lineTo(width, height);
  pen.lineTo(0, height);
  pen.globalAlpha = 0.14;
  pen.fill();
  pen.canvas.ariaLabel = `Recent population, between ${count(low)} and ${count(high)}`;
}

/** @param {App} app */
export function setUpStatus(app) {
  const { connection, picture, watchdog, camera, editor, screen, actions, look } = app;
  /** @type {number[]} */
  let populations = [];
  let last = { generation: 0, population: -1 };
  const showFigures = throttle(FIGURES_INTERVAL_MS, () => {
    const { frame } = picture;
    if (!frame) return;
    setText("generation", count(frame.generation));
    setText("population", count(frame.population));
    setText("viewers", count(frame.viewers));
    if (frame.generation < last.generation) populations = [];
    if (frame.generation !== last.generation || frame.population !== last.population) {
      populations = [...populations.slice(1 - CHART_POINTS), frame.population];
    }
    last = frame;
    drawChart(populations);
  });
  picture.onFrame.on(showFigures);
  look.onTheme.on(showFigures);
  picture.onWorld.on((world) => {
    setText("rule-shown", world.rule);
    byId("rule-shown").title = `${world.rule}, ${dimensions(world)}, ${world.edges} edges`;
  });

  const [generations, frames, bytes] = [new Rate(), new Rate(), new Rate()];
  setInterval(() => {
    const now = performance.now();
    const { frame, world, prediction } = picture;
    if (!frame || !world) return;
    const span = Math.max(2000, 4000 / (Number(world.speed) || Infinity));
    const still = world.paused && world.steps_left === 0;
    const speed = generations.read(frame.generation, now, still ? 0 : span);
    setText("generation-rate", brief(speed));
    setText("frame-rate", count(frames.read(picture.framesShown, now)));
    setText("bandwidth", bandwidth(bytes.read(connection.bytesReceived, now)));
    byId("bandwidth").title = `Prediction is ${prediction.state}`;
  }, RATES_INTERVAL_MS);

  const showPlace = throttle(50, () => {
    const { x, y } = picture.world ? wrap(picture.world, cellOf(editor.aim)) : { x: 0, y: 0 };
    const { zoom } = camera.goal;
    setText("coordinates", `${x}, ${y}`);
    setText(
      "zoom",
      zoom >= 1 ? `${+zoom.toFixed(1)}:1` : `1:${+(1 / zoom).toFixed(zoom > 0.1 ? 1 : 0)}`,
    );
  });
  editor.onChange.on(showPlace);
  camera.onMove.on(showPlace);

  function showTrouble() {
    const shutOut = connection.status === "online" && !connection.can("watch");
    const status = watchdog.stalled ? "stalled" : connection.status;
    const trouble = screen.lost ? "lost" : shutOut ? "private" : status;
    byId("trouble").hidden = !TROUBLES[trouble];
    const reason = trouble === "offline" && connection.closeReason;
    setText("trouble-text", `${TROUBLES[trouble] ?? ""}${reason ? ` (${reason})` : ""}`);
    byId("rejoin").hidden = trouble !== "removed";
    byId("enter-token").hidden = trouble !== "private";
    document.body.dataset.status = connection.status;
  }
  for (const signal of [connection.onChange, watchdog.onChange, screen.onContext])
    signal.on(showTrouble);
  actions.add("rejoin", "none", () => connection.connect());
}
