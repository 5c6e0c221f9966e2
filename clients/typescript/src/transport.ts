/** What carries messages. It knows nothing of their meaning. */
import type { ConnectionError } from "./errors.js";

export interface Receiver {
  /** One whole message. */
  message(text: string): void;
  /** The transport ended. No message follows. */
  end(error: ConnectionError): void;
}

export interface Transport {
  /** Never throws: a failure is reported through `Receiver.end`. */
  send(text: string): void;
  /** Resolves once the socket or process is gone. */
  close(): Promise<void>;
}

/** Opens a transport, or rejects with a `ConnectionError`. It is called again for each reconnect. */
export type Dial = (receiver: Receiver) => Promise<Transport>;
