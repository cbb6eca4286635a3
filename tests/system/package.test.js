// make install, make uninstall and make deb.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, relative } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { join } from "../support/client.js";
import { PROGRAM, serve, temporaryFolder } from "../support/server.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const NOBODY = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

const run = (program, ...args) => execFileSync(program, args, { cwd: ROOT, encoding: "utf8", stdio: "pipe" });
const filesIn = (folder) => run("find", folder, "-type", "f", "-printf", "%P\n").split("\n").filter(Boolean);

/** Packages the program under test as it is, without building it again. */
function make(...args) {
  const build = relative(ROOT, dirname(PROGRAM));
  return run("make", `BUILD=${build}`, `MAKE=make -o ${build}/glidercast`, "-o", `${build}/glidercast`, ...args);
}

test("make install honours DESTDIR and PREFIX, and make uninstall undoes it", () => {
  const stage = `${temporaryFolder()}/with space`;
  const where = [`DESTDIR=${stage}`, "PREFIX=/opt/life"];
  make("install", ...where);
  for (const file of filesIn(stage)) {
    assert.match(file, /^opt\/life\/(bin|lib\/systemd\/system|share\/man\/man1|share\/doc)\/glidercast/);
    assert.equal(statSync(`${stage}/${file}`).mode & 0o777, file.includes("/bin/") ? 0o755 : 0o644);
  }
  const prefix = `${stage}/opt/life`;
  assert.match(
    readFileSync(`${prefix}/lib/systemd/system/glidercast.service`, "utf8"),
    /^ExecStart=\/opt\/life\/bin\/glidercast /m,
  );

  const page = `${prefix}/share/man/man1/glidercast.1`;
  const manual = run("sh", "-c", 'groff -man -ww -Tascii -P-cbou "$0" 2>&1', page);
  assert.doesNotMatch(manual, /warning|@/);
  const options = run(`${prefix}/bin/glidercast`, "--help").match(/(?<=^ {2})--\S+( \S+)?/gm);
  assert.ok(options.length > 20);
  for (const option of options) assert.ok(manual.includes(option), option);

  make("uninstall", ...where);
  assert.deepEqual(filesIn(stage), []);
});

test("the Debian package names its libraries, and its unit's command serves as an ordinary user", async (t) => {
  const [folder, home] = [temporaryFolder(), temporaryFolder()];
  make("deb", `DEB_FOLDER=${folder}`);
  const deb = `${folder}/${readdirSync(folder)[0]}`;
  const depends = run("dpkg-deb", "--field", deb, "Depends");
  for (const name of [
    "libwebsockets",
    "libegl1",
    "libgles2",
    "libjansson",
    "libnats",
    "libqrencode",
    "libgl1-mesa-dri",
  ]) {
    assert.ok(depends.includes(name), `${name} in ${depends}`);
  }
  assert.match(run("dpkg-deb", "--contents", deb), /^(.rw.r-.r-. root\/root .*\n)+$/);

  run("dpkg-deb", "--extract", deb, folder);
  chmodSync(folder, 0o755);
  chmodSync(home, 0o777);
  const unit = readFileSync(`${folder}/usr/lib/systemd/system/glidercast.service`, "utf8");
  const [, program, args] = /^ExecStart=(\S+) serve (.*)$/m.exec(unit);
  const filledIn = args.replace("%S", home).replace("$GLIDERCAST_OPTIONS", "--size 64x64").split(" ");
  const env = { HOME: undefined, XDG_CACHE_HOME: home };
  const server = await serve(t, filledIn, { program: folder + program, cwd: "/", env, ...NOBODY });
  assert.match(await server.get(""), /<canvas/);
  const client = await join(t, server, { view: {} });
  await client.until(() => client.frame?.generation > 3);
  assert.notEqual(statSync(`${home}/glidercast/tokens`).uid, 0);
});
