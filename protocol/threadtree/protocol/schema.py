"""The JSON Schema of the protocol, derived from the method table and shaped so that stock generators read it well."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from threadtree.protocol import PROTOCOL_VERSION
from threadtree.protocol.errors import RpcError
from threadtree.protocol.methods import CLIENT_NOTIFICATIONS, CLIENT_REQUESTS, SERVER_NOTIFICATIONS, SERVER_REQUESTS

Schema = dict[str, Any]

DEFINITIONS = "#/$defs/"

# Without the `allOf`, json-schema-to-typescript takes this for an object rather than for any value.
_JSON_VALUE: Schema = {"description": "Any JSON value.", "allOf": [{}]}


class _WireSchema(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        # A generator makes a named type of everything that has a title.
        return False

    def handle_ref_overrides(self, json_schema: JsonSchemaValue) -> JsonSchemaValue:
        # A field keeps its description even where its type has the same one.
        return json_schema

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        # Our defaults are conveniences for the server's code. What an absent field means is in its description.
        return self.generate_inner(schema["schema"])

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        # Inside `anyOf`, a scalar with bounds would become a named type of its own.
        inner = self.generate_inner(schema["schema"])
        if inner.get("type") in ("string", "integer", "number", "boolean") and not inner.keys() & {"enum", "const"}:
            return {**inner, "type": [inner["type"], "null"]}
        return super().nullable_schema(schema)

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        model = super().model_schema(schema)
        fields = model["properties"]
        # A union cannot be narrowed by a tag that may be absent.
        required = {*model.get("required", ()), *(["type"] if "const" in fields.get("type", {}) else [])}
        if required:
            model["required"] = [name for name in fields if name in required]
        return model


def _for_generators(field: Schema, prefix: str) -> Schema:
    if field.keys() == {"description"}:
        return {"allOf": [{"$ref": prefix + "JsonValue"}], **field}
    if "$ref" in field:
        # json-schema-to-typescript copies a type whose `$ref` has siblings, and draft 7 ignores those siblings.
        return {"allOf": [{"$ref": field["$ref"]}]} | {key: value for key, value in field.items() if key != "$ref"}
    return field


def _method_maps() -> dict[str, tuple[str, Mapping[str, type[BaseModel]]]]:
    return {
        "ClientRequestParams": ("The params of each request, by method.", {m.name: m.params for m in CLIENT_REQUESTS}),
        "ClientRequestResults": ("The result of each request, by method.", {m.name: m.result for m in CLIENT_REQUESTS}),
        "ClientNotificationParams": (
            "The params of each notification that a client sends, by method.",
            {n.name: n.params for n in CLIENT_NOTIFICATIONS},
        ),
        "ServerNotificationParams": (
            "The params of each notification that the server sends, by method.",
            {n.name: n.params for n in SERVER_NOTIFICATIONS},
        ),
        "ServerRequestParams": (
            "The params of each request that the server sends, by method.",
            {m.name: m.params for m in SERVER_REQUESTS},
        ),
        "ServerRequestResults": (
            "The answer to each request that the server sends, by method.",
            {m.name: m.result for m in SERVER_REQUESTS},
        ),
    }


def wire_types(prefix: str = DEFINITIONS) -> dict[str, Schema]:
    """Every type on the wire, sorted by name. They refer to each other as `prefix` + name."""
    models = [model for _, by_method in _method_maps().values() for model in by_method.values()]
    models.append(RpcError)
    # One mode for both directions, so that no type is split into an input and an output form.
    _, document = models_json_schema(
        [(model, "serialization") for model in models], ref_template=prefix + "{model}", schema_generator=_WireSchema
    )
    types: dict[str, Schema] = dict(sorted((document["$defs"] | {"JsonValue": _JSON_VALUE}).items()))
    for definition in types.values():
        if "properties" in definition:
            definition["properties"] = {
                name: _for_generators(f, prefix) for name, f in definition["properties"].items()
            }
    return types


def _record_of(description: str, type_names: Mapping[str, str]) -> Schema:
    return {
        "description": description,
        "type": "object",
        "properties": {key: {"$ref": DEFINITIONS + name} for key, name in type_names.items()},
        "required": list(type_names),
        "additionalProperties": False,
    }


def json_schema() -> Schema:
    """All types, and maps from each method's name to its params and result. Each is reachable from the root."""
    maps = {
        name: _record_of(description, {method: model.__name__ for method, model in by_method.items()})
        for name, (description, by_method) in _method_maps().items()
    }
    index = {name[0].lower() + name[1:]: name for name in [*maps, RpcError.__name__]}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "ThreadtreeProtocol",
        **_record_of(f"An index of the Threadtree protocol, version {PROTOCOL_VERSION}. It is not a message.", index),
        "$defs": dict(sorted((wire_types() | maps).items())),
    }
