"""A to-do extension. Its state is an item, so it branches with the thread. Its hook guards unfinished work."""

import anyio

from threadtree.client import Client, Handlers, errors, types

TODOS = "example.todos"


async def load(client: Client, thread_id: str) -> list[str]:
    state = (await client.thread_state_read(thread_id=thread_id, custom_type=TODOS)).item
    return list(state.data) if state else []


async def save(client: Client, thread_id: str, todos: list[str]) -> str:
    state = types.NewCustom(type="custom", custom_type=TODOS, data=todos)
    return (await client.thread_items_append(thread_id=thread_id, items=[state])).leaf_id


async def before_navigate(client: Client, move: types.HookBeforeNavigateParams) -> types.HookBeforeNavigateResponse:
    todos = await load(client, move.thread_id)
    return types.HookBeforeNavigateResponse(cancel=bool(todos), reason=f"{len(todos)} left to do")


async def main() -> None:
    async with Client.spawn(db="threads.db", handlers=Handlers(hook_before_navigate=before_navigate)) as client:
        thread = (await client.thread_start()).thread
        planned = await save(client, thread.id, ["write"])
        await save(client, thread.id, ["write", "test"])

        fork = (await client.thread_fork(thread_id=thread.id, item_id=planned)).thread
        print("original:", await load(client, thread.id))
        print("fork:", await load(client, fork.id))

        try:
            await client.thread_navigate(thread_id=thread.id, item_id=planned)
        except errors.CancelledError as error:
            print(error.message)

        await save(client, thread.id, [])
        await client.thread_navigate(thread_id=thread.id, item_id=planned)
        print("moved back:", await load(client, thread.id))


anyio.run(main)
