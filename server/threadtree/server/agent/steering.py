"""Puts a user's message into a running turn, and reads the requests that other servers leave for one."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import anyio

from threadtree.protocol.base import Model, WriteResponse
from threadtree.protocol.calls.turns import InputParams, TurnSteerParams, TurnSteerResponse
from threadtree.protocol.items import UserMessageItem
from threadtree.server.errors import Refusal
from threadtree.server.jsontext import Json
from threadtree.server.store import mail
from threadtree.server.threads.core import Core
from threadtree.server.threads.running import RunningTurn
from threadtree.server.threads.writer import Writer

R = TypeVar("R", bound=WriteResponse)


class Steer(Model):
    """As it is mailed."""

    params: Json
    """As they were given, and with a key, since the receipt is the answer."""
    message: UserMessageItem


class _TooLate(Exception):
    pass


async def steer(
    core: Core,
    run: RunningTurn,
    params: InputParams,
    message: UserMessageItem,
    result_type: type[R],
    respond: Callable[[Writer], R],
    letter: mail.Letter | None = None,
) -> R | None:
    """None if the turn ended first, or the letter was taken back."""

    async def work(writer: Writer) -> R:
        has_ended = writer.thread.lease != run.lease or run.scope.cancel_called
        if has_ended or (letter and not await mail.take(writer.tx, letter)):
            raise _TooLate
        await writer.add(message)
        return respond(writer)

    # The revision was checked on arrival. Cutting off the reply raises it again.
    unchecked = params.model_copy(update={"expected_revision": None})
    try:
        async with run.steering():
            return await core.commit(unchecked, result_type, work, while_running=True)
    except _TooLate:
        return None


def steered(run: RunningTurn, writer: Writer) -> TurnSteerResponse:
    return TurnSteerResponse(turn_id=run.turn_id, revision=writer.revision)


async def read_mail(core: Core, run: RunningTurn) -> None:
    while True:
        await run.has_mail.wait()
        run.has_mail = anyio.Event()
        with suppress(Refusal):  # The store is failing, and the mail is noticed again when it is back.
            async with core.reading(run.thread_id) as (tx, row):
                letters = await mail.waiting(tx, row, run.lease.epoch)
            for letter in letters:
                await _obey(core, run, letter)


async def _obey(core: Core, run: RunningTurn, letter: mail.Letter) -> None:
    if letter.steer is None:
        run.scope.cancel()
        return
    asked = Steer.model_validate_json(letter.steer)
    with suppress(Refusal):  # Its sender finds it gone with no receipt, and looks for the cause itself.
        if run.steerable:
            params = TurnSteerParams.model_validate(asked.params)
            await steer(core, run, params, asked.message, TurnSteerResponse, partial(steered, run), letter)
    async with core.transaction(run.thread_id, write=True) as tx:
        await mail.take(tx, letter)
