// A to-do list kept in `custom` items, so that it branches with the thread. A hook reports it when a branch is left.
import { type Client, spawn } from "threadtree";

const customType = "example.todos";

async function todos(threadId: string): Promise<string[]> {
  const { item } = await client.request("thread/state/read", { threadId, customType });
  return (item?.data as string[] | undefined) ?? [];
}

async function add(threadId: string, todo: string): Promise<string> {
  const data = [...(await todos(threadId)), todo];
  const items = [{ type: "custom" as const, customType, data }];
  return (await client.request("thread/items/append", { threadId, items })).leafId;
}

const client: Client = await spawn({
  handlers: {
    "hook/beforeNavigate": async ({ threadId, wantsSummary }) =>
      wantsSummary ? { summary: `Left with: ${(await todos(threadId)).join(", ")}` } : {},
  },
});
const { thread } = await client.request("thread/start", { ephemeral: true });
const threadId = thread.id;

const checkpoint = await add(threadId, "write tests");
await client.request("thread/items/append", {
  threadId,
  items: [{ type: "userMessage", content: [{ type: "text", text: "Let's rewrite the parser too." }] }],
});
await add(threadId, "rewrite the parser");

const { item } = await client.request("thread/navigate", { threadId, itemId: checkpoint, summarize: true });
console.log(item?.summary);
console.log(`Now: ${(await todos(threadId)).join(", ")}`);
await client.close();
