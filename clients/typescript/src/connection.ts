/** JSON-RPC on one transport: matches answers to calls, and answers the server. It never reconnects. */
import { type ConnectionError, RequestError } from "./errors.js";
import type { RpcError } from "./generated/protocol.js";
import type { Dial, Transport } from "./transport.js";

const METHOD_NOT_FOUND = -32601;
const INTERNAL_ERROR = -32603;

export interface Peer {
  handlerOf(method: string): ((params: unknown) => unknown) | undefined;
  notified(method: string, params: unknown): void;
  ended(error: ConnectionError): void;
  report(error: unknown): void;
}

interface Message {
  id?: number | string | null;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: RpcError;
}

interface Call {
  text: string;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

export class Connection {
  readonly #peer: Peer;
  readonly #calls = new Map<Message["id"], Call>();
  #transport: Transport | undefined;
  #nextId = 0;
  /** Why the connection ended, once it has. */
  failure: ConnectionError | undefined;

  private constructor(peer: Peer) {
    this.#peer = peer;
  }

  static async open(dial: Dial, peer: Peer): Promise<Connection> {
    const connection = new Connection(peer);
    connection.#transport = await dial({
      message: (text) => connection.#receive(text),
      end: (error) => connection.#end(error),
    });
    return connection;
  }

  /** `onResult` runs before the next message is handled, which a promise's continuation may not. */
  call<R>(method: string, params: unknown, onResult?: (result: R) => void): Promise<R> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      const id = this.#nextId++;
      const text = JSON.stringify({ jsonrpc: "2.0", id, method, params });
      const settle = (result: unknown) => {
        resolve(result as R);
        onResult?.(result as R);
      };
      this.#calls.set(id, { text, resolve: settle, reject });
      this.#transport?.send(text);
    });
  }

  async close(reason: ConnectionError): Promise<void> {
    this.#end(reason);
    await this.#transport?.close();
  }

  #end(error: ConnectionError): void {
    if (this.failure) return;
    this.failure = error;
    for (const call of this.#calls.values()) call.reject(error);
    this.#calls.clear();
    this.#peer.ended(error);
  }

  #receive(text: string): void {
    if (this.failure || !text.trim()) return;
    try {
      const message = JSON.parse(text) as Message;
      if (message.method === undefined) this.#settle(message);
      else if (message.id === undefined) this.#peer.notified(message.method, message.params);
      else void this.#answer(message.id, message.method, message.params);
    } catch (cause) {
      this.#peer.report(new Error(`cannot handle a message from the server: ${text.slice(0, 200)}`, { cause }));
    }
  }

  #settle({ id, result, error }: Message): void {
    const callId = id ?? this.#oversized(error);
    const call = this.#calls.get(callId);
    this.#calls.delete(callId);
    if (!error) call?.resolve(result);
    else if (call) call.reject(new RequestError(error));
    else this.#peer.report(new RequestError(error));
  }

  /** The server may not find the id in a message that was too large to read. */
  #oversized(error: RpcError | undefined): Message["id"] {
    const limit = error?.data?.limit ?? Infinity;
    return [...this.#calls].find(([, call]) => new TextEncoder().encode(call.text).length > limit)?.[0];
  }

  async #answer(id: Message["id"], method: string, params: unknown): Promise<void> {
    const reply = (body: object) => this.#transport?.send(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
    const handler = this.#peer.handlerOf(method);
    if (!handler) return reply({ error: { code: METHOD_NOT_FOUND, message: `the client does not handle ${method}` } });
    try {
      reply({ result: (await handler(params)) ?? {} });
    } catch (error) {
      reply({ error: { code: INTERNAL_ERROR, message: String(error) } });
      this.#peer.report(error);
    }
  }
}
