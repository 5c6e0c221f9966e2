"""The protocol as an OpenRPC document, derived from the method table."""

from typing import Any

from pydantic.alias_generators import to_camel

from threadtree.protocol import VERSION, limits
from threadtree.protocol.errors import ERRORS
from threadtree.protocol.methods import (
    CLIENT_NOTIFICATIONS,
    CLIENT_REQUESTS,
    SERVER_NOTIFICATIONS,
    SERVER_REQUESTS,
    Method,
    Notification,
)
from threadtree.protocol.schema import Schema, wire_types

_SCHEMAS = "#/components/schemas/"


def _params(model: Schema) -> list[Schema]:
    params = [
        {
            "name": name,
            "description": field["description"],
            "required": name in model.get("required", ()),
            "schema": {key: value for key, value in field.items() if key != "description"},
        }
        for name, field in model["properties"].items()
    ]
    # OpenRPC wants the required params first.
    return sorted(params, key=lambda param: not param["required"])


def _method(method: Method[Any, Any] | Notification[Any], types: dict[str, Schema]) -> Schema:
    described: Schema = {
        "name": method.name,
        "summary": method.summary,
        "paramStructure": "by-name",
        "params": _params(types[method.params.__name__]),
    }
    if isinstance(method, Method):
        result = method.result.__name__
        described["result"] = {"name": result, "schema": {"$ref": _SCHEMAS + result}}
    return described


def openrpc_document() -> Schema:
    types = wire_types(_SCHEMAS)
    return {
        "openrpc": "1.3.2",
        "info": {
            "title": "Threadtree",
            "version": VERSION,
            "description": "Keeps an agent's conversation as a tree of typed, addressable items.",
        },
        "methods": [_method(method, types) for method in CLIENT_REQUESTS]
        + [_method(notification, types) for notification in CLIENT_NOTIFICATIONS],
        # OpenRPC describes only what a server receives.
        "x-server-notifications": [_method(notification, types) for notification in SERVER_NOTIFICATIONS],
        "x-server-requests": [_method(method, types) for method in SERVER_REQUESTS],
        "x-limits": {to_camel(name.lower()): n for name, n in vars(limits).items() if name.isupper() and name != "MIB"},
        "components": {
            "schemas": types,
            "errors": {
                kind: {"code": error.code, "message": error.meaning, "data": {"kind": kind}}
                for kind, error in ERRORS.items()
            },
        },
    }
