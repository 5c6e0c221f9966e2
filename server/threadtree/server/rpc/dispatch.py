"""Runs one request. It is the only user of jsonrpcserver, and the one place where exceptions become errors."""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from jsonrpcserver import Error, Success, async_dispatch_to_serializable

from threadtree.protocol.errors import ERRORS
from threadtree.protocol.methods import CLIENT_REQUESTS, INITIALIZE
from threadtree.server.api.route import Route
from threadtree.server.compat.codex.routes import for_both
from threadtree.server.compat.codex.settings import Settings
from threadtree.server.errors import Refusal, internal, invalid
from threadtree.server.jsontext import Json
from threadtree.server.rpc.envelope import Request, error_reply
from threadtree.server.threads.caller import Caller

_SIGNATURE = inspect.signature(lambda caller, params: None)


class Dispatcher:
    def __init__(self, routes: Iterable[Route], codex_settings: Settings | None = None) -> None:
        self._methods, self._codex_methods = (
            {route.name: _method_for(route) for route in table} for table in for_both(routes, codex_settings or {})
        )
        assert {each.name for each in CLIENT_REQUESTS} <= {INITIALIZE.name, *self._methods}

    def __contains__(self, method: str) -> bool:
        return method in self._methods

    async def run(self, caller: Caller, request: Request, *, tree_api: bool) -> Json:
        if request.method not in self._methods:
            return error_reply(request.id, Refusal("methodNotFound", f"Method not found: {request.method[:200]}"))
        # The params go as one argument, so that no name in them can collide with a name of Python's.
        parsed = {"method": request.method, "params": [request.params], "id": request.id}
        methods = self._methods if tree_api else self._codex_methods
        reply = await async_dispatch_to_serializable(
            "", methods, context=caller, deserializer=lambda _: parsed, validator=lambda checked: checked
        )
        assert isinstance(reply, dict)
        return reply


def _method_for(route: Route) -> Callable[..., Awaitable[Any]]:
    async def method(caller: Caller, params: Json | list[Any]) -> Any:
        try:
            if isinstance(params, list) and params:
                raise invalid("Invalid params: params must be an object, with each param by name")
            return Success(await route.run(caller, dict(params)))
        except Refusal as error:
            refusal = error
        except Exception as error:
            refusal = internal(route.name, error)
        return Error(ERRORS[refusal.kind].code, refusal.message, refusal.data)

    # jsonrpcserver inspects the signature on every call, unless it is already there.
    method.__signature__ = _SIGNATURE  # type: ignore[attr-defined]
    return method
