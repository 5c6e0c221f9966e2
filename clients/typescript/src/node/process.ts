/** The transport to a server that this process spawns: a message a line on its stdin and stdout. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { ConnectionError } from "../errors.js";
import type { Dial } from "../transport.js";

const STDERR_TAIL_CHARS = 4_000;
const EXIT_MS = 10_000;
const DRAIN_MS = 1_000;

export interface ProcessOptions {
  /** The program and its leading arguments. `["threadtree", "serve"]` by default. No shell is involved. */
  command?: readonly [string, ...string[]];
  /** Further arguments, such as `["--db", path]`. */
  args?: readonly string[];
  cwd?: string;
  /** Added to this process's environment. */
  env?: Record<string, string | undefined>;
  /** The server's log, as it comes. */
  onStderr?(text: string): void;
}

export function dialProcess(options: ProcessOptions): Dial {
  const { command: [program, ...leading] = ["threadtree", "serve"], args = [], cwd, env } = options;
  return async (receiver) => {
    const child = spawn(program, [...leading, ...args], { cwd, env: { ...process.env, ...env }, windowsHide: true });
    try {
      await once(child, "spawn");
    } catch (cause) {
      const advice = "Check `command` and `cwd`; the server is the Python package `threadtree`.";
      throw new ConnectionError("unreachable", `cannot start the server: ${(cause as Error).message}. ${advice}`, {
        cause,
      });
    }
    let stderr = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-STDERR_TAIL_CHARS);
      options.onStderr?.(text);
    });
    child.stdout.setEncoding("utf8").on("data", lineSplitter(receiver.message));
    // A broken pipe means that the server is exiting, and its exit says more.
    child.stdin.on("error", () => {});
    // A process that the server left behind can hold the pipes open.
    child.on("exit", () =>
      setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()), DRAIN_MS).unref(),
    );
    const closed = new Promise<void>((resolve) => {
      child.on("close", (status, signal) => {
        const how = signal ? `was killed by ${signal}` : `exited with status ${status}`;
        const log = stderr.trim() && `. The end of its stderr:\n${stderr.trim()}`;
        receiver.end(new ConnectionError("disconnected", `the server ${how}${log}`));
        resolve();
      });
    });
    return {
      send: (text) => void child.stdin.write(`${text}\n`),
      async close() {
        child.stdin.end();
        const timer = setTimeout(() => child.kill("SIGKILL"), EXIT_MS);
        await closed;
        clearTimeout(timer);
      },
    };
  };
}

/** Splits at "\n" alone: some versions of `readline` also split at U+2028, which JSON may hold raw. */
function lineSplitter(onLine: (line: string) => void): (chunk: string) => void {
  let unfinished = "";
  return (chunk) => {
    const [first = "", ...rest] = chunk.split("\n");
    const lines = [unfinished + first, ...rest];
    unfinished = lines.pop() ?? "";
    for (const line of lines) onLine(line);
  };
}
