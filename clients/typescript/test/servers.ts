/** Real servers on scratch databases, and short ways to talk to them. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import type { Client, ServerNotification } from "threadtree";

/** Inside the scratch project, which is removed after the run. */
export const scratch = (name: string) => join(mkdtempSync(resolve("scratch-")), name);

export async function listen(args: string[], url = "ws://127.0.0.1:0") {
  const child = spawn("threadtree", ["serve", "--listen", url, ...args], { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  const kill = async () => void (child.kill("SIGKILL"), await exited);
  const log: string[] = [];
  for await (const line of createInterface(child.stderr)) {
    const address = /listening on (\S+)/.exec(line)?.[1];
    if (address) return { url: address, kill };
    log.push(line);
  }
  throw new Error(`the server did not listen: ${log.join("\n")}`);
}

export const start = async (client: Client, ephemeral = false) =>
  (await client.request("thread/start", { ephemeral })).thread.id;

export const say = (client: Client, threadId: string, ...texts: string[]) =>
  client.request("thread/items/append", { threadId, items: texts.map((text) => ({ type: "agentMessage", text })) });

export function record(client: Client): ServerNotification[] {
  const heard: ServerNotification[] = [];
  client.onAny((each) => heard.push(each));
  return heard;
}

export const hears = (client: Client, text: string) =>
  new Promise<void>((resolve) =>
    client.on("item/completed", ({ item }) => item.type === "agentMessage" && item.text === text && resolve()),
  );

export function latch<T = void>() {
  let open!: (value: T) => void;
  return { opened: new Promise<T>((resolve) => (open = resolve)), open };
}
