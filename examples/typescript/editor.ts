// An editor spawns its own server, and draws each item as it is told of it.
import { spawn, type ThreadItem } from "threadtree";

function draw(item: ThreadItem): string {
  switch (item.type) {
    case "userMessage":
      return `you: ${item.content.map((part) => (part.type === "text" ? part.text : `[${part.type}]`)).join(" ")}`;
    case "agentMessage":
      return `agent: ${item.text}`;
    default:
      return `[${item.type}]`;
  }
}

const client = await spawn({ clientInfo: { name: "my-editor", version: "1.0.0" } });
const { thread } = await client.request("thread/start", { ephemeral: true });
const notifications = client.notifications();

await client.request("thread/items/append", {
  threadId: thread.id,
  items: [
    { type: "userMessage", content: [{ type: "text", text: "What does main.ts do?" }] },
    { type: "agentMessage", text: "It starts the server." },
  ],
});
for await (const { method, params } of notifications) {
  if (method === "item/completed") console.log(draw(params.item));
  if (method === "turn/completed") break;
}
await client.close();
