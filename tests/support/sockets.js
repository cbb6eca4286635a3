// Ways of reaching a test's own server that fetch() does not offer: any header, raw bytes, and curl.
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { temporaryFolder, until } from "./server.js";

/** Resolves to `{ status, headers, body }`. The options are `body` and those of http.request(). */
export async function request(url, { body, ...options } = {}) {
  const sent = (url.startsWith("https") ? https : http).request(url, { agent: false, ...options });
  const [response] = await once(sent.end(body), "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

/** Resolves to `{ stdout, stderr }`. */
export function curl(args, input = "") {
  const running = promisify(execFile)("curl", ["-q", "-sS", "--noproxy", "*", ...args], { maxBuffer: 1 << 26 });
  running.child.stdin.on("error", () => {}).end(input);
  return running;
}

/** A request's first line and headers, as they go on the wire. */
export function head(line, headers = {}) {
  const lines = Object.entries({ Host: "localhost", ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  return `${line} HTTP/1.1\r\n${lines.join("")}\r\n`;
}

export const UPGRADE = {
  Connection: "Upgrade",
  Upgrade: "websocket",
  "Sec-WebSocket-Version": 13,
  "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
};

/** A TCP connection that starts by sending `bytes`, and is closed when the test `t` ends. */
export class Raw {
  received = "";

  constructor(t, server, bytes = "") {
    this.socket = connect(server.port, "127.0.0.1").setEncoding("latin1");
    this.socket.on("error", () => {}).on("data", (data) => (this.received += data));
    this.socket.write(bytes);
    const opened = performance.now();
    /** Resolves to the seconds for which it was open. */
    this.closed = new Promise((resolve) => this.socket.on("close", () => resolve((performance.now() - opened) / 1000)));
    t.after(() => this.socket.destroy());
  }

  /** That of the first response, or of a later one. */
  status(index = 0) {
    const found = () => Number([...this.received.matchAll(/HTTP\/1\.[01] (\d+) /g)][index]?.[1]);
    return until(found, () => `response ${index} in: ${this.received}`);
  }
}

/** A self-signed certificate for `hosts`: `{ cert, key }` are paths, `ca` its text. */
export function makeCertificate(hosts = "IP:127.0.0.1,DNS:example.org") {
  const folder = temporaryFolder();
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const kind = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test";
  const names = `subjectAltName=${hosts}`;
  execFileSync("openssl", [...kind.split(" "), "-addext", names, "-out", cert, "-keyout", key], { stdio: "pipe" });
  return { cert, key, ca: readFileSync(cert) };
}
