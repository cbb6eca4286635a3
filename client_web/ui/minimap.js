// The whole world in the corner, with the window's place on it.
import { byId, cssColour, penOf, tinted } from "../base/dom.js";
import { boundsOf, clamp } from "../base/geometry.js";
import { throttle } from "../base/timing.js";

/** @import { App } from "../controls.js" */

const SMALLEST_MARK = 10;
/** The least height of the map, as a share of its width. */
const FLATTEST = 0.25;

/** @param {App} app */
export function setUpMinimap({ camera, picture, look }) {
  const canvas = byId("minimap", HTMLCanvasElement);
  const pen = penOf(canvas);
  /** @type {HTMLCanvasElement | undefined} */
  let painted;

  /** The world's box on the canvas, and canvas pixels a cell. */
  function placement() {
    const bounds = boundsOf(picture.world ?? { width: 1, height: 1, edges: "dead" });
    const scale = Math.min(canvas.width / bounds.width, canvas.height / bounds.height);
    const [width, height] = [bounds.width * scale, bounds.height * scale];
    return {
      x: (canvas.width - width) / 2,
      y: (canvas.height - height) / 2,
      width,
      height,
      scale,
      bounds,
    };
  }

  const draw = throttle(30, () => {
    const { overview, world } = picture;
    if (!world) return;
    canvas.height = canvas.width * clamp(world.height / world.width, FLATTEST, 1); // which clears it
    const { x, y, width, height, scale, bounds } = placement();
    pen.rect(x, y, width, height);
    pen.clip();
    pen.fillStyle = cssColour("--ground");
    pen.fill();
    if (overview && painted) {
      const sample = overview.scale * scale;
      pen.drawImage(painted, x, y, overview.width * sample, overview.height * sample);
    }
    const { visible, pose } = camera;
    const [across, down] = [visible.width, visible.height].map((cells) =>
      Math.max(cells * scale, SMALLEST_MARK),
    );
    const mark = new Path2D();
    const copies = world.edges === "torus" && across < width && down < height ? [-1, 0, 1] : [0];
    for (const i of copies) {
      for (const j of copies) {
        const left = x + (pose.x - bounds.x) * scale + i * width - across / 2;
        mark.rect(left, y + (pose.y - bounds.y) * scale + j * height - down / 2, across, down);
      }
    }
    Object.assign(pen, { strokeStyle: cssColour("--ground"), lineWidth: 7 }).stroke(mark);
    Object.assign(pen, { strokeStyle: cssColour("--text"), lineWidth: 3 }).stroke(mark);
  });

  function paintShades() {
    const { overview } = picture;
    if (!overview) return;
    const { width, height, shades } = overview;
    const image = new ImageData(width, height);
    // An even soup stays dim enough for the mark to show, and a lone pattern is bright.
    const crowded = shades.reduce((sum, shade) => sum + Math.min(shade, 1), 0) / shades.length;
    const faintest = 0.9 - 0.72 * Math.min(1, 4 * crowded);
    shades.forEach(
      (shade, i) =>
        (image.data[4 * i + 3] = shade && 255 * (1 - (1 - faintest) * 0.8 ** (shade - 1))),
    );
    painted = tinted(image, cssColour("--accent"));
    draw();
  }
  picture.onOverview.on(paintShades);
  look.onTheme.on(paintShades);
  camera.onMove.on(draw);

  canvas.onpointerdown = canvas.onpointermove = (event) => {
    if (event.type === "pointerdown") canvas.setPointerCapture(event.pointerId);
    else if (!canvas.hasPointerCapture(event.pointerId)) return;
    const { x, y, scale, bounds } = placement();
    const ratio = canvas.width / canvas.clientWidth;
    camera.steer({
      x: bounds.x + (event.offsetX * ratio - x) / scale,
      y: bounds.y + (event.offsetY * ratio - y) / scale,
      zoom: camera.goal.zoom,
    });
  };
}
