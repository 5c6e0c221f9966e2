"""How an MCP tool is declared, so that all three APIs take it and no two tools share a name."""

import hashlib
import re

from threadtree.protocol.content import ToolSpec
from threadtree.server.jsontext import Json
from threadtree.server.mcp_client.listing import ListedTool

_NAME_CHARS = 64
_SERVER_CHARS = 24
_DIGEST_CHARS = 8
_REFUSED_AT_TOP = ("oneOf", "anyOf", "allOf", "enum", "not")


def namespace_of(server: str) -> str:
    """What follows `mcp__` holds no `__` and does not end in `_`, so a qualified name has only one reading."""
    return "mcp__" + _fitted(server, "_".join(re.findall(r"[A-Za-z0-9-]+", server)), _SERVER_CHARS)


def is_of(server: str, qualified_name: str) -> bool:
    return qualified_name.startswith(f"{namespace_of(server)}__")


def spec_of(server: str, tool: ListedTool) -> ToolSpec:
    namespace = namespace_of(server)
    name = _fitted(tool.name, re.sub(r"[^A-Za-z0-9_-]", "_", tool.name), _NAME_CHARS - len(f"{namespace}__"))
    return ToolSpec(namespace=namespace, name=name, description=tool.description, input_schema=_flat(tool.input_schema))


def _fitted(name: str, plain: str, room: int) -> str:
    """A name that had to change ends in a digest of the real one, and so does not depend on its neighbours."""
    if plain == name and 0 < len(name) <= room:
        return name
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:_DIGEST_CHARS]
    return f"{plain[: room - _DIGEST_CHARS - 1]}-{digest}"


def _flat(schema: Json) -> Json:
    """Providers refuse a whole request over alternatives at a schema's top. The server still checks the arguments."""
    branches = [each for key in _REFUSED_AT_TOP[:3] if isinstance(schema.get(key), list) for each in schema[key]]
    properties: Json = {}
    for each in (schema, *branches):
        match each:
            case {"properties": dict(more)}:
                properties |= {name: value for name, value in more.items() if name not in properties}
    kept = {key: value for key, value in schema.items() if key not in _REFUSED_AT_TOP}
    return {**kept, "type": "object", "properties": properties}
