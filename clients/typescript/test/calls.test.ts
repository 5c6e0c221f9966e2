/** The same behaviour over stdio, Node's WebSocket and the browser entry. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { type Client, type ClientOptions, connect, spawn } from "threadtree";
import { connect as connectFromPage } from "threadtree/browser";
import { WebSocket } from "ws";
import { hears, listen, say, scratch, start } from "./servers.js";

// Its base64 has both "+" and "/", and padding.
const token = "a>>>???~~~z";
const tokenFile = scratch("token");
writeFileSync(tokenFile, `${token}\n`);
const server = await listen(["--db", scratch("db"), "--token-file", tokenFile]);
Object.assign(globalThis, { WebSocket: globalThis.WebSocket ?? WebSocket });

const ways: Record<string, (options: ClientOptions) => Promise<Client>> = {
  stdio: (options) => spawn({ ...options, args: ["--db", scratch("db")] }),
  node: (options) => connect(server.url, { ...options, token }),
  browser: (options) => connectFromPage(server.url, { ...options, token }),
};

describe("a client", () => {
  after(server.kill);

  for (const [name, open] of Object.entries(ways)) {
    describe(name, () => {
      let client: Client;
      const errors: unknown[] = [];
      before(async () => {
        client = await open({
          onError: (error) => errors.push(error),
          handlers: {
            "hook/beforeFork": ({ ephemeral }) => ({ cancel: ephemeral, reason: "keep your forks" }),
            "hook/beforeNavigate": () => Promise.reject(new Error("broken hook")),
          },
        });
      });
      after(() => client.close());

      test("forks, and pages through the fork", async () => {
        const threadId = await start(client);
        const { itemIds } = await say(client, threadId, "a", "b", "c", "d", "e");
        await say(client, threadId, "f");
        const { thread } = await client.request("thread/fork", { threadId, itemId: itemIds[4] });
        const texts = [];
        for await (const { item } of client.list("thread/items/list", { threadId: thread.id, limit: 2 })) {
          if (item.type === "agentMessage") texts.push(item.text);
        }
        assert.deepEqual(texts, ["a", "b", "c", "d", "e"]);
      });

      test("gets errors with a kind", () =>
        assert.rejects(client.request("thread/read", { threadId: "nope" }), { kind: "threadNotFound", code: -32010 }));

      test("cancels a fork from a hook", async () => {
        const fork = client.request("thread/fork", { threadId: await start(client), ephemeral: true });
        await assert.rejects(fork, { kind: "cancelled", message: /keep your forks/ });
      });

      test("reports a hook or listener that throws, and goes on", async () => {
        const threadId = await start(client);
        const stop = client.on("thread/tree/changed", () => assert.fail("broken listener"));
        await say(client, threadId, "a");
        await client.request("thread/navigate", { threadId, toRoot: true });
        await Promise.all([hears(client, "b"), say(client, threadId, "b")]);
        stop();
        assert.deepEqual(
          errors.map((error) => (error as Error).message),
          ["broken hook", "broken listener"],
        );
      });

      test("carries 10 MB both ways, with line separators", async () => {
        const threadId = await start(client, true);
        const text = `\u2028😀\u2029\r\n${"word ".repeat(200)}`.repeat(10_500);
        const { itemIds } = await say(client, threadId, text);
        const { item } = await client.request("item/read", { threadId, itemId: itemIds[0] });
        assert.ok(item.type === "agentMessage" && item.text === text);
      });

      test("stops waiting at a signal", () =>
        assert.rejects(client.request("thread/list", {}, { signal: AbortSignal.abort() }), { name: "AbortError" }));

      test("ends its streams and refuses calls once closed", async () => {
        const next = client.notifications().next();
        await client.close();
        assert.equal((await next).done, true);
        await assert.rejects(client.request("thread/list"), { kind: "closed" });
      });
    });
  }

  test("is told of a wrong token", async () => {
    await assert.rejects(connect(server.url, { token: "wrong" }), { kind: "refused", message: /token/ });
    await assert.rejects(connectFromPage(server.url, { token: "wrong" }), { kind: "unreachable" });
  });
});
