// Fork a thread at its question and answer it another way. The original stays as it was.
import { spawn } from "threadtree";

const client = await spawn();
const { thread } = await client.request("thread/start", { ephemeral: true });
const { itemIds } = await client.request("thread/messages/append", {
  threadId: thread.id,
  format: "openai-chat",
  messages: [
    { role: "user", content: "Which database should we use?" },
    { role: "assistant", content: "PostgreSQL." },
  ],
});

const { thread: fork } = await client.request("thread/fork", { threadId: thread.id, itemId: itemIds[0] });
await client.request("thread/items/append", { threadId: fork.id, items: [{ type: "agentMessage", text: "SQLite." }] });

for (const [name, threadId] of Object.entries({ original: thread.id, fork: fork.id })) {
  for await (const { item } of client.list("thread/items/list", { threadId })) {
    if (item.type === "agentMessage") console.log(`${name}: ${item.text}`);
  }
}
await client.close();
