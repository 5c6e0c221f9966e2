"""An editor spawns the server, shows items as they arrive, and finds them again after a restart."""

import anyio

from threadtree.client import Client, types

EDITOR = types.ClientInfo(name="my-editor", version="1.0")


def show(item: types.ThreadItem) -> None:
    match item:
        case types.UserMessageItem(content=[types.TextInput(text=text)]):
            print("you:", text)
        case types.AgentMessageItem(text=text):
            print("agent:", text)


async def main() -> None:
    async with Client.spawn(db="threads.db", client_info=EDITOR) as client:
        thread = (await client.thread_start()).thread
        with client.notifications() as stream:
            appended = await client.thread_messages_append(
                thread_id=thread.id,
                format="openai-chat",
                messages=[
                    {"role": "user", "content": "Rename x."},
                    {"role": "assistant", "content": "It is now total."},
                ],
            )
            async for notification in stream:
                if isinstance(notification.params, types.ItemCompletedNotification):
                    show(notification.params.item)
                    if notification.params.item.id == appended.leaf_id:
                        break

    print("-- restarted --")
    async with Client.spawn(db="threads.db", client_info=EDITOR) as client:
        async for entry in client.iter_thread_items_list(thread_id=thread.id):
            show(entry.item)


anyio.run(main)
