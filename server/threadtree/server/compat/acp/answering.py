"""The one place where a handler's exceptions become ACP errors."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import acp
from pydantic import ValidationError

from threadtree.protocol.errors import ERRORS
from threadtree.server.errors import Refusal, describe, internal, invalid

P = ParamSpec("P")
R = TypeVar("R")
_RESOURCE_NOT_FOUND = acp.RequestError.resource_not_found().code


def answering(handler: Callable[P, Awaitable[R]]) -> Callable[P, Awaitable[R]]:
    """The SDK cancels a request by cancelling its task, which would cut through a commit. So the work has its own."""

    async def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return await handler(*args, **kwargs)
        except acp.RequestError:
            raise
        except Refusal as error:
            refusal = error
        except ValidationError as error:
            refusal = invalid(f"Invalid params: {describe(error)}")
        except Exception as error:
            refusal = internal(handler.__name__, error)
        if refusal.kind == "threadNotFound":
            message = f"no session has the id {refusal.data.thread_id}"
            raise acp.RequestError(_RESOURCE_NOT_FOUND, message, refusal.data.model_dump())
        raise acp.RequestError(ERRORS[refusal.kind].code, refusal.message, refusal.data.model_dump())

    @wraps(handler)
    async def shielded(*args: P.args, **kwargs: P.kwargs) -> R:
        return await asyncio.shield(checked(*args, **kwargs))

    return shielded
