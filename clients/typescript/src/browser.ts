/** The entry for browsers and other runtimes with a global WebSocket. Nothing here may import from Node. */
import { Client } from "./client.js";
import type { ConnectOptions } from "./options.js";
import type { Dial } from "./transport.js";
import { socketTransport } from "./websocket.js";

export * from "./common.js";

/** Connects to `threadtree serve --listen ws://...`. The first attempt is not repeated. */
export async function connect(url: string, options: ConnectOptions = {}): Promise<Client> {
  // A page cannot set headers, and a URL ends up in logs, so the token travels as a subprotocol.
  const token = options.token?.trim();
  const protocols = token ? ["threadtree", `threadtree.bearer.${base64url(token)}`] : ["threadtree"];
  const dial: Dial = (receiver) => socketTransport(new WebSocket(url, protocols), url, receiver);
  return Client.open(dial, options, options.reconnect ?? {});
}

function base64url(text: string): string {
  return btoa(text).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}
