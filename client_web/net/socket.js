// The page runs this ahead of its other modules, so that the handshake is done when they have loaded.

function open() {
  const url = new URL("ws", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  return Object.assign(new WebSocket(url), { binaryType: "arraybuffer" });
}

const early = [open()];

/** A socket that is open or opening, on which nothing has been said. */
export function takeSocket() {
  const socket = early.pop();
  return socket && socket.readyState <= WebSocket.OPEN ? socket : open();
}
