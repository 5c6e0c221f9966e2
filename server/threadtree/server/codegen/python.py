"""A Python package of the protocol's types and typed methods. It needs the `codegen` extra; its output, pydantic."""

import json
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_snake

from threadtree.protocol.methods import CLIENT_REQUESTS, SERVER_NOTIFICATIONS, Method
from threadtree.protocol.schema import DEFINITIONS, Schema, wire_types

_HEADER = "# Generated from Threadtree's method table. Do not edit."
_LINE_LENGTH = 120
_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_CODEGEN_OPTIONS = """
    --input-file-type jsonschema --output-model-type pydantic_v2.BaseModel --target-python-version 3.11
    --snake-case-field --allow-population-by-field-name --use-annotated --field-constraints --use-type-alias
    --enum-field-as-literal all --use-schema-description --use-field-description --skip-root-model
    --formatters builtin --ignore-pyproject
"""

_METHODS = '''
"""One typed method for each request, and the type of each notification."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel

from . import types

NOTIFICATION_TYPES: dict[str, type[BaseModel]] = {{{notifications}}}


def _given(params: dict[str, Any]) -> dict[str, Any]:
    return {{name: value for name, value in params.items() if value is not None}}


class Methods(ABC):
    @abstractmethod
    async def request(self, method: str, params: Mapping[str, Any] | None = None) -> Any:
        """Sends a request and returns its result as JSON values. `params` may hold models."""
{methods}
'''


def python_files() -> dict[str, str]:
    types = wire_types()
    methods = _METHODS.format(
        notifications="".join(f"{n.name!r}: types.{n.params.__name__}," for n in SERVER_NOTIFICATIONS),
        methods="".join(_method(method, types[method.params.__name__]) for method in CLIENT_REQUESTS),
    )
    return {
        "__init__.py": _HEADER + "\n",
        "types.py": _tidy(_models(_open_to_new_items(types))),
        "methods.py": _tidy(_HEADER + methods),
    }


def _open_to_new_items(types: dict[str, Schema]) -> dict[str, Schema]:
    """A client that asks for `treeApi` has promised to tolerate item types that are newer than itself."""
    known = types["ThreadItem"]
    shared = types["InstructionItem"]["properties"]
    tag = {"type": "string", "pattern": f"^(?!({'|'.join(known['discriminator']['mapping'])})$)"}
    fields = {name: shared[name] for name in ("id", "parentId", "turnId")} | {"type": tag}
    return types | {
        "KnownItem": known,
        "UnknownItem": {
            "description": "An item of a type that is newer than this client. Its other fields are in `model_extra`.",
            "type": "object",
            "properties": fields,
            "required": list(fields),
            "additionalProperties": True,
        },
        "ThreadItem": {"anyOf": [{"$ref": DEFINITIONS + "KnownItem"}, {"$ref": DEFINITIONS + "UnknownItem"}]},
    }


def _models(types: dict[str, Schema]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "schema.json"), Path(folder, "models.py")
        source.write_text(json.dumps({"$defs": types}), encoding="utf-8")
        files = ["--input", str(source), "--output", str(output), "--custom-file-header", _HEADER]
        _run("datamodel_code_generator", *_CODEGEN_OPTIONS.split(), *files)
        return output.read_text(encoding="utf-8")


def _annotation(schema: Schema) -> str:
    match schema:
        case {"$ref": str(reference)}:
            return "types." + reference.removeprefix(DEFINITIONS)
        case {"allOf": members} | {"anyOf": members}:
            return " | ".join(map(_annotation, members))
        case {"const": value}:
            return f"Literal[{value!r}]"
        case {"enum": values}:
            return f"Literal{values!r}"
        case {"type": "array", "items": item}:
            # A list of one member of a union must pass for the union, but a string must not pass for a list of ids.
            return f"{'Sequence' if '$ref' in item else 'list'}[{_annotation(item)}]"
        case {"type": "object", "additionalProperties": value}:
            return f"dict[str, {_annotation({} if value is True else value)}]"
        case {"type": str(name)}:
            return _SCALARS[name]
        case {"type": names}:
            return " | ".join(_SCALARS[name] for name in names)
    if schema:
        raise ValueError(f"no Python annotation is known for {schema}")
    return "Any"


def _method(method: Method[Any, Any], params: Schema) -> str:
    required = params.get("required", [])
    fields = dict(sorted(params["properties"].items(), key=lambda field: field[0] not in required))
    keywords = [
        f"{to_snake(name)}: {_annotation(field)}{'' if name in required else ' = None'},"
        for name, field in fields.items()
    ]
    documented = [
        textwrap.fill(
            f"{to_snake(name)}: {field['description']}",
            _LINE_LENGTH,
            initial_indent=" " * 12,
            subsequent_indent=" " * 16,
        )
        for name, field in fields.items()
    ]
    values = ", ".join(f"{name!r}: {to_snake(name)}" for name in fields)
    result = f"types.{method.result.__name__}"
    return "\n".join(
        [
            "",
            f"    async def {to_snake(method.name.replace('/', '_'))}(self, {'*,' * bool(fields)}",
            f"        {''.join(keywords)}) -> {result}:",
            f'        """{method.summary}',
            *(["", "        Args:", *documented] if fields else []),
            '        """',
            f"        params = _given({{{values}}})",
            f"        return {result}.model_validate(await self.request({method.name!r}, params))",
            "",
        ]
    )


def _tidy(source: str) -> str:
    options = ["--isolated", "--no-cache", "--quiet", "--line-length", str(_LINE_LENGTH), "--target-version", "py311"]
    source = _run("ruff", "check", *options, "--select", "I,F401", "--fix-only", "-", stdin=source)
    return _run("ruff", "format", *options, "--config", "format.skip-magic-trailing-comma=true", "-", stdin=source)


def _run(module: str, *args: str, stdin: str = "") -> str:
    command = [sys.executable, "-P", "-m", module, *args]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
