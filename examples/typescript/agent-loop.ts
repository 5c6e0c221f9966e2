// An agent with its own loop: Threadtree keeps the history and hands back a request that fits the window.
import { spawn } from "threadtree";

type Message = { role: string; content: string | null; tool_calls?: ToolCall[]; tool_call_id?: string };
type ToolCall = { id: string; type: "function"; function: { name: string; arguments: string } };

/** Stands in for a Chat Completions call, so that the example needs no key. */
async function askModel(messages: Message[]): Promise<Message> {
  const last = messages.at(-1);
  if (last?.role === "tool") return { role: "assistant", content: `The sum is ${last.content}.` };
  const call: ToolCall = { id: "call_1", type: "function", function: { name: "add", arguments: '{"a":19,"b":23}' } };
  return { role: "assistant", content: null, tool_calls: [call] };
}

const client = await spawn();
const { thread } = await client.request("thread/start", { ephemeral: true, contextWindow: 32_000 });
const chat = { threadId: thread.id, format: "openai-chat" } as const;
const append = (message: Message) => client.request("thread/messages/append", { ...chat, messages: [message] });

await append({ role: "user", content: "What is 19 + 23?" });
for (;;) {
  const { request } = await client.request("thread/context/prepare", chat);
  const reply = await askModel(request.messages as Message[]);
  await append(reply);
  if (!reply.tool_calls) {
    console.log(reply.content);
    break;
  }
  for (const call of reply.tool_calls) {
    const { a, b } = JSON.parse(call.function.arguments) as { a: number; b: number };
    await append({ role: "tool", tool_call_id: call.id, content: String(a + b) });
  }
}
await client.close();
