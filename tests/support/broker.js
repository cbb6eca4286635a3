// A real nats-server on loopback, the glidercast processes around it, and a faulty way to reach it.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Child, startRelay, startServer, temporaryFolder, until } from "./server.js";

const env = { LSAN_OPTIONS: `print_suppressions=0:suppressions=${fileURLToPath(new URL("libnats.supp", import.meta.url))}` };

export class Broker {
  port = -1;

  /** `settings` are lines for its configuration, beyond those that docs/relays.md advises. */
  async start(settings = "") {
    const file = join(temporaryFolder(), "nats.conf");
    writeFileSync(file, `host: 127.0.0.1\nport: ${this.port}\nhttp_port: -1\nwrite_deadline: "1s"\n${settings}\n`);
    this.child = new Child("nats-server", ["-c", file], { env: { PATH: `${process.env.PATH}:/usr/sbin` } });
    await this.child.waitForOutput(/Server is ready/);
    this.port = Number(/client connections on \S+:(\d+)/.exec(this.child.output)[1]);
    this.monitor = `http://${/http monitor on (\S+)/.exec(this.child.output)[1]}`;
    this.url = `nats://127.0.0.1:${this.port}`;
    return this;
  }

  kill() {
    return this.child.kill();
  }

  /** Publishes each `[subject, bytes]`, as a program other than glidercast might. */
  async publish(messages) {
    const socket = connect({ host: "127.0.0.1", port: this.port }).resume();
    for (const [subject, bytes] of messages) {
      for (const piece of [`PUB ${subject} ${Buffer.byteLength(bytes)}\r\n`, bytes, "\r\n"]) socket.write(piece);
    }
    await once(socket.end(), "close");
  }

  /** The broker's own account of its clients, oldest first. */
  async clients() {
    return (await (await fetch(`${this.monitor}/connz?subs=1`)).json()).connections;
  }
}

/** Passes on whole protocol messages, but for the payloads that `loses` picks. */
function carry(from, to, loses) {
  let bytes = Buffer.alloc(0);
  from.on("data", (data) => {
    bytes = Buffer.concat([bytes, data]);
    for (let line; (line = bytes.indexOf("\r\n")) >= 0; ) {
      const [, subject, size] = /^H?(?:PUB|MSG) (\S+) .*?(\d+)$/.exec(bytes.toString("latin1", 0, line)) ?? [];
      const end = line + 2 + (subject ? Number(size) + 2 : 0);
      if (end > bytes.length) return;
      const start = bytes.toString("latin1", line + 2, Math.min(end, line + 500));
      if (!subject || !loses(`${subject} ${start}`)) to.write(bytes.subarray(0, end));
      bytes = bytes.subarray(end);
    }
  });
  from.on("error", () => {});
  from.on("close", () => to.destroy());
}

/** A way to the broker that loses messages in either direction, on request. */
export class FaultyLink {
  /** Gets each message's subject, a space and the start of its payload. */
  loses = () => false;
  lost = 0;

  async open(broker) {
    const loses = (message) => this.loses(message) && ++this.lost;
    this.proxy = createServer({ noDelay: true }, (near) => {
      const far = connect({ host: "127.0.0.1", port: broker.port, noDelay: true });
      this.near = near;
      carry(near, far, loses);
      carry(far, near, loses);
    });
    await once(this.proxy.listen(0, "127.0.0.1").unref(), "listening");
    this.url = `nats://127.0.0.1:${this.proxy.address().port}`;
    return this;
  }

  /** Resolves once it has lost the next message that matches. */
  loseOne(pattern) {
    const before = this.lost;
    this.loses = (message) => this.lost === before && pattern.test(message);
    return until(() => this.lost > before, `a message like ${pattern}`);
  }
}

export function untilHealthy(server, healthy = true) {
  return until(async () => (await server.fetch("healthz")).ok === healthy, () => `health to be ${healthy}:\n${server.output}`);
}

/** Starts processes around one broker, and stops them all. `via` is what follows `--nats`. */
export class Cluster {
  #servers = [];

  /** It ends with the test `t`, if there is one. */
  static async open(t, settings) {
    const cluster = new Cluster();
    cluster.broker = await new Broker().start(settings);
    t?.after(() => cluster.close());
    return cluster;
  }

  #keep(server) {
    this.#servers.push(server);
    return server;
  }

  async origin(args, { via = [this.broker.url] } = {}) {
    return this.#keep(await startServer(["--seed", 1, ...args, "--nats", ...via], { env }));
  }

  /** Unless `wait` is false, resolves once it has found its origin. */
  async relay({ via = [this.broker.url], wait = true } = {}) {
    const relay = this.#keep(await startRelay(["--nats", ...via], { env: { ...env, GLIDERCAST_TOKEN: undefined } }));
    if (wait) await untilHealthy(relay);
    return relay;
  }

  relays(count) {
    return Promise.all(Array.from({ length: count }, () => this.relay()));
  }

  async close() {
    try {
      await Promise.all(this.#servers.map((server) => server.stop()));
    } finally {
      await this.broker.kill();
    }
  }
}
