"""Forks a thread at its question, and answers it another way. The original stays as it was."""

from threadtree.client import BlockingClient

with BlockingClient.spawn(db="threads.db") as client:
    thread = client.thread_start().thread
    appended = client.thread_messages_append(
        thread_id=thread.id,
        format="openai-chat",
        messages=[{"role": "user", "content": "Name a colour."}, {"role": "assistant", "content": "Teal."}],
    )

    fork = client.thread_fork(thread_id=thread.id, item_id=appended.item_ids[0]).thread
    client.thread_messages_append(
        thread_id=fork.id, format="openai-chat", messages=[{"role": "assistant", "content": "Ochre."}]
    )

    for name, each in (("original", thread), ("fork", fork)):
        request = client.thread_context_read(thread_id=each.id, format="openai-chat").request
        print(f"{name}:", *(message["content"] for message in request["messages"]))
