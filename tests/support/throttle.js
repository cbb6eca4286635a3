// A slow link on loopback, in front of a test's own server.
import { once } from "node:events";
import { connect, createServer } from "node:net";

const PACKET_BYTES = 1500;

/** Its queue has no limit, like the worst of routers, so only the server can keep the delay down. */
function carry(from, to, bytesPerSecond, delay) {
  const packets = [];
  let freeAt = 0;
  const timer = setInterval(() => {
    while (packets[0]?.arrives <= performance.now()) to.write(packets.shift().bytes);
  }, 2);
  from.on("data", (data) => {
    for (let at = 0; at < data.length; at += PACKET_BYTES) {
      const bytes = data.subarray(at, at + PACKET_BYTES);
      freeAt = Math.max(freeAt, performance.now()) + (1000 * bytes.length) / bytesPerSecond;
      packets.push({ bytes, arrives: freeAt + delay });
    }
  });
  from.on("error", () => {});
  from.on("close", () => {
    clearInterval(timer);
    to.destroy();
  });
}

/** Resolves to the `url` and `wsUrl` of a proxy for `server`, and `close`. `delay` is in milliseconds, each way. */
export async function throttle(server, { bitsPerSecond, delay }) {
  const proxy = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: "127.0.0.1", port: server.port, noDelay: true });
    carry(near, far, bitsPerSecond / 8, delay);
    carry(far, near, bitsPerSecond / 8, delay);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${proxy.address().port}`;
  return { url: `http://${host}/`, wsUrl: `ws://${host}/ws`, close: () => void proxy.close() };
}
