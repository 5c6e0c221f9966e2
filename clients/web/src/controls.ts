/** The controls that act on the open thread as a whole: its header and the message box. */
import { byId, onClick } from "./dom.js";
import { attempt, notify } from "./notice.js";
import type { ThreadView } from "./thread.js";

export function wireControls(current: () => ThreadView | undefined): void {
  const withView = (action: (view: ThreadView) => unknown) => () => {
    const view = current();
    return view && action(view);
  };
  const actions: Record<string, (view: ThreadView) => unknown> = {
    oldest: (view) => view.conversation.showStart(),
    newest: (view) => view.conversation.showEnd(),
    undo: ({ client, threadId }) => client.request("thread/compact/undo", { threadId }),
    async compact({ client, threadId }) {
      const { warnings } = await client.request("thread/compact", { threadId });
      notify(warnings?.join(" ") ?? "");
    },
    async stop({ client, threadId }) {
      const [turn] = (await client.request("thread/turns/list", { threadId, limit: 1, itemsView: "notLoaded" })).data;
      if (turn?.status === "inProgress") await client.request("turn/interrupt", { threadId, turnId: turn.id });
    },
  };
  for (const [id, action] of Object.entries(actions)) onClick(byId(id), withView(action));

  const [form, message] = [byId<HTMLFormElement>("composer"), byId<HTMLTextAreaElement>("message")];
  async function send({ client, threadId, conversation }: ThreadView): Promise<void> {
    const text = message.value;
    if (!text.trim() || message.readOnly) return;
    notify("");
    message.readOnly = true;
    try {
      await conversation.showEnd();
      await client.request("turn/start", { threadId, input: [{ type: "text", text }] });
      message.value = "";
    } finally {
      message.readOnly = false;
    }
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void attempt(withView(send));
  });
  message.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
}
