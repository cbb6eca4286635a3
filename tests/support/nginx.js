// A real nginx in front of a server, both set up from the text of docs/operating.md.
import { readFileSync, writeFileSync } from "node:fs";
import { Child, freePort, temporaryFolder, until } from "./server.js";

const manual = readFileSync(new URL("../../docs/operating.md", import.meta.url), "utf8");
const [, options, site] = /```sh\nglidercast (.*)\n```\n\n```nginx\n([^`]*)```/.exec(manual);

/** For the server behind it. */
export const PROXIED = options.split(" ");

/** Changes only the site's ports and the paths of its certificate. Resolves to nginx's port. */
export async function startNginx(t, server, { cert, key }) {
  const [folder, port] = [temporaryFolder(), await freePort()];
  const temporaries = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const local = site
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace(":8080", `:${server.port}`)
    .replace(/\S+fullchain.pem/, cert)
    .replace(/\S+privkey.pem/, key);
  const alone = "daemon off; master_process off; pid nginx.pid; events {}";
  writeFileSync(`${folder}/nginx.conf`, `${alone} http { access_log off; ${temporaries.join(" ")}\n${local} }`);
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = new Child("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], { env });
  t.after(() => nginx.kill());
  await until(
    () => readFileSync("/proc/net/tcp", "utf8").match(new RegExp(`:0*${port.toString(16)} \\S+ 0A`, "i")),
    () => nginx.output,
  );
  return port;
}
