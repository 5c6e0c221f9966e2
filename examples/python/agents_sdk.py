"""A session for the OpenAI Agents SDK: fork, compact and search it. `Runner.run(..., session=session)` fills it."""

import asyncio

from threadtree.client.openai_agents import ThreadtreeSession


async def main() -> None:
    session = ThreadtreeSession("user-123")
    await session.add_items(
        [
            {"role": "user", "content": "My locker code is 4821."},
            {"role": "assistant", "content": "Noted."},
            {"role": "user", "content": "Name a colour."},
        ]
    )

    fork = await session.fork("what-if")
    print("popped:", await fork.pop_item())
    print("items:", len(await session.get_items()), "and", len(await fork.get_items()))

    compaction = await session.compact(summary="The user gave a code.")
    print("summary by:", compaction.summarizer)
    print("found:", [hit.snippet for hit in await session.search("locker")])


asyncio.run(main())
