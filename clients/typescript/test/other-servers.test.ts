/** What the real server cannot be made to do on demand: be newer than the client, stream, or crash mid-call. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, ConnectionError, type Receiver, spawn } from "threadtree";
import { record } from "./servers.js";

async function scripted(answers: Record<string, object>) {
  const sent: { id: unknown; method?: string; params?: unknown; error?: { code: number } }[] = [];
  let receiver!: Receiver;
  const tell = (message: object) => receiver.message(JSON.stringify(message));
  const send = (text: string) => {
    const message = JSON.parse(text);
    sent.push(message);
    const answer = message.method === "initialize" ? { result: {} } : answers[message.method];
    if (message.method) queueMicrotask(() => tell({ id: message.id, ...(answer ?? assert.fail(text)) }));
  };
  const dial = async (each: Receiver) => ((receiver = each), { send, close: async () => {} });
  const client = await Client.open(dial, {}, { initialDelayMs: 0 });
  return { client, sent, tell, drop: () => receiver.end(new ConnectionError("disconnected", "cut")) };
}

test("unknown items, values, fields, notifications and requests pass", async () => {
  const item = { type: "hologram", id: "i", status: "shimmering", depth: 3 };
  const { client, sent, tell } = await scripted({
    "item/read": { result: { item, novel: true } },
    "thread/list": { error: { code: -32099, message: "no", data: { kind: "novel" } } },
  });
  const heard = record(client);
  const told = [
    { method: "item/completed", params: { threadId: "t", item } },
    { method: "novel/event", params: {} },
  ];
  told.forEach(tell);
  tell({ id: "q", method: "constructor", params: {} });
  assert.deepEqual([sent.at(-1)?.id, sent.at(-1)?.error?.code], ["q", -32601]);
  assert.deepEqual(heard, told);
  assert.deepEqual(await client.request("item/read", { threadId: "t", itemId: "i" }), { item, novel: true });
  await assert.rejects(client.request("thread/list"), { kind: "novel" });
});

test("an error without an id fails the call that was too large", async () => {
  const error = { code: -32015, message: "too large", data: { kind: "tooLarge", limit: 200 } };
  const { client } = await scripted({ "thread/list": { id: null, error } });
  await assert.rejects(client.request("thread/list", { searchTerm: "😀".repeat(50) }), { kind: "tooLarge" });
});

test("streaming text goes on from the code point where it stopped", async () => {
  const method = "item/agentMessage/delta";
  const thread = { id: "t", revision: 1 };
  const openTexts = [
    { itemId: "a", method, index: null, text: "😀 one two" },
    { itemId: "b", method, index: null, text: "late" },
  ];
  const { client, sent, tell, drop } = await scripted({
    "thread/start": { result: { thread } },
    "thread/resume": { result: { thread, missed: [], openTexts } },
    "thread/list": { result: {} },
  });
  const about = { threadId: "t", turnId: "u" };
  const started = (id: string, revision: number) =>
    tell({ method: "item/started", params: { ...about, revision, sequence: 0, item: { id } } });
  const delta = (text: string, offset: number) =>
    tell({ method, params: { ...about, itemId: "a", delta: text, offset } });
  await client.request("thread/start");
  const heard = record(client);
  started("a", 5);
  delta("😀 one", 0);
  drop();
  await client.request("thread/list");
  started("b", 6);
  delta("two three", 6);
  assert.deepEqual(sent.find((each) => each.method === "thread/resume")?.params, { threadId: "t", afterRevision: 4 });
  assert.deepEqual(
    heard.map(({ method, params }) => ("delta" in params ? [params.itemId, params.offset, params.delta] : method)),
    ["item/started", ["a", 0, "😀 one"], ["a", 5, " two"], "item/started", ["b", 0, "late"], ["a", 9, " three"]],
  );
});

test("a server that dies fails every pending call with the end of its stderr", async () => {
  const program = `process.stdin.once("data", (line) => {
    console.log(JSON.stringify({ id: JSON.parse(line).id, result: {} }));
    process.stdin.once("data", () => process.stderr.write("x".repeat(99999) + "disk on fire", () => process.exit(3)));
  })`;
  const client = await spawn({ command: [process.execPath, "-e", program] });
  const failure = { kind: "disconnected", message: /status 3[^]{0,4100}disk on fire$/ };
  const pending = [client.request("thread/list"), client.request("thread/start"), client.notifications().next()];
  await Promise.all(pending.map((each) => assert.rejects(each, failure)));
  await assert.rejects(client.request("thread/list"), failure);
});

test("a server that cannot start says why", async () => {
  await assert.rejects(spawn({ command: ["./no-such-program"] }), { kind: "unreachable", message: /no-such-program/ });
  await assert.rejects(spawn({ args: ["--no-such-flag"] }), { message: /unrecognized arguments: --no-such-flag/ });
});
