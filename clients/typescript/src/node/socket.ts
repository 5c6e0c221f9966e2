/** WebSocket in Node, through `ws`: Node 20 has none of its own, and the standard one cannot set headers or ping. */
import { ConnectionError } from "../errors.js";
import type { Dial } from "../transport.js";
import { socketTransport } from "../websocket.js";

const PING_MS = 30_000;
const REFUSALS: Record<number, string> = { 401: "the token is missing or wrong", 403: "access is forbidden" };

export function dialSocket(url: string, token: string | undefined): Dial {
  return async (receiver) => {
    // Imported here, so that a program that only spawns does not pay for it.
    const { WebSocket } = await import("ws");
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    const socket = new WebSocket(url, { headers, maxPayload: 0, perMessageDeflate: false });
    let status = 0;
    socket.on("unexpected-response", (_, response) => {
      status = response.statusCode ?? 0;
      socket.terminate();
    });
    // A peer that vanished without closing, as when a laptop sleeps, is noticed only by its silence.
    socket.on("upgrade", ({ socket: wire }) => {
      let bytesAtLastPing = -1;
      const timer = setInterval(() => {
        if (wire.bytesRead === bytesAtLastPing) return socket.terminate();
        bytesAtLastPing = wire.bytesRead;
        socket.ping();
      }, PING_MS).unref();
      socket.on("close", () => clearInterval(timer));
    });
    try {
      return await socketTransport(socket, url, receiver);
    } catch (error) {
      if (!status) throw error;
      const refusal = REFUSALS[status];
      const answer = `${new URL(url).host} answered HTTP ${status}`;
      throw refusal
        ? new ConnectionError("refused", `${answer}: ${refusal}`)
        : new ConnectionError("unreachable", answer);
    }
  };
}
