// Opening pattern files, and saving cells or the view.
import { byId, create, input } from "../base/dom.js";

/** @import { Rect } from "../base/geometry.js" */
/** @import { App } from "../controls.js" */

const DOWNLOAD_START_MS = 60_000;

/** @param {File} file */
function textOf(file) {
  if (!file.name.endsWith(".gz")) return file.text();
  const unzipped = file.stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(unzipped).text().catch(() => {
    throw new Error(`${file.name} could not be unzipped`);
  });
}

/** @param {App} app */
export function setUpFiles({
  api,
  connection,
  picture,
  editor,
  edits,
  screen,
  navigation,
  tasks,
  actions,
}) {
  /** @type {(blob: Blob, extension: string) => void} */
  function save(blob, extension) {
    const href = URL.createObjectURL(blob);
    create("a", { href, download: `glidercast-${picture.frame?.generation}.${extension}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_START_MS);
  }
  const download = async (/** @type {Rect | null} */ rect) =>
    save(await tasks.track("Downloading", (watch) => api.pattern(rect, watch)), "rle");

  actions.add("download-world", "watch", () => download(null));
  actions.add("download-selection", "watch", () => download(editor.selection));
  actions.add("download-view", "watch", async () => save(await screen.photograph(), "png"));

  // Somebody who may only draw gets the file as a stamp.
  actions.add("open", "draw", async (/** @type {File} */ file) => {
    if (!connection.can("control")) {
      connection.checkSize(file.size);
      const pickUp = async () => editor.pickUp(file.name, await textOf(file));
      return tasks.track(`Reading ${file.name}`, pickUp);
    }
    const { revision } = await tasks.track(`Opening ${file.name}`, (watch) =>
      api.open(file, connection.me.name, watch),
    );
    edits.forget();
    editor.cancel();
    navigation.fitAt(revision);
  });

  const chooser = input("file");
  actions.add("choose-file", "draw", () => chooser.click());
  chooser.onchange = () => {
    if (chooser.files?.[0]) actions.run("open", chooser.files[0]);
    chooser.value = "";
  };

  const hint = byId("drop");
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    hint.hidden = false;
  });
  addEventListener("dragleave", (event) => (hint.hidden ||= !event.relatedTarget));
  addEventListener("drop", (event) => {
    hint.hidden = true;
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    actions.run("open", file);
  });
}
