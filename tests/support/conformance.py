"""Checks the traffic of one connection against JSON-RPC 2.0 and the emitted schema."""

import functools
import json
from collections import defaultdict, deque

import jsonschema_rs

from threadtree.protocol.errors import ERRORS
from threadtree.protocol.schema import DEFINITIONS, json_schema

_TRANSLATED = {
    "thread/start",
    "thread/resume",
    "thread/fork",
    "thread/items/list",
    "thread/settings/update",
    "turn/start",
}
"""Without `treeApi`, these also take the forms of Codex's schema."""


class SchemaViolation(AssertionError):
    pass


@functools.cache
def _definitions(closed):
    definitions = json_schema()["$defs"]
    if closed:
        return {
            name: d | {"additionalProperties": False} if "properties" in d else d for name, d in definitions.items()
        }
    return definitions


@functools.cache
def _validator(type_name, closed):
    return jsonschema_rs.Draft202012Validator({"$ref": DEFINITIONS + type_name, "$defs": _definitions(closed)})


def check(type_name, value, *, closed=True):
    """Fails unless `value` is a `type_name`. If `closed`, a field that the schema does not declare fails too."""
    validator = _validator(type_name, closed)
    if not validator.is_valid(value):
        problems = [f"at {list(e.instance_path)}: {e.message[:600]}" for e in validator.iter_errors(value)]
        raise SchemaViolation(f"not a valid {type_name}: " + "; ".join(problems[:3]))


def check_answer(method, result):
    """Fails unless `result` answers that request of the server's."""
    check(_type_of("ServerRequestResults", method), result)


def _type_of(method_map, method):
    entry = _definitions(False)[method_map]["properties"].get(method)
    _require(entry is not None, f"{method} is not in {method_map}")
    return entry["$ref"].removeprefix(DEFINITIONS)


def _require(condition, problem):
    if not condition:
        raise SchemaViolation(problem)


def _as_the_server_reads(value, *, drop_nulls):
    """Lone surrogates are repaired on entry, and a null member means an absent one."""
    text = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return json.loads(text, object_pairs_hook=lambda pairs: {k: v for k, v in pairs if v is not None or not drop_nulls})


def _check_params(method, params):
    type_name = _type_of("ClientRequestParams", method)
    params = params or {}
    if not _validator(type_name, False).is_valid(_as_the_server_reads(params, drop_nulls=False)):
        check(type_name, _as_the_server_reads(params, drop_nulls=True), closed=False)


def _refuse_constant(name):
    raise SchemaViolation(f"{name} is not JSON")


class Conformance:
    """Show it each message that is sent and received. It raises `SchemaViolation` at the first bad one."""

    def __init__(self):
        self._unanswered = defaultdict(deque)
        self._tree_api = True
        self.checked = 0

    def sent(self, data):
        try:
            message = json.loads(data)
        except (ValueError, RecursionError):
            return  # Tests send bad input on purpose. It can only be answered with an error.
        for request in message if isinstance(message, list) else [message]:
            if isinstance(request, dict) and "id" in request and isinstance(request.get("method"), str):
                self._unanswered[json.dumps(request["id"])].append(request)

    def received(self, data):
        """Returns the parsed message."""
        message = json.loads(data.decode("utf-8"), parse_constant=_refuse_constant)
        _require(message != [], "an empty batch is not a response")
        for member in message if isinstance(message, list) else [message]:
            _require(member.get("jsonrpc") == "2.0", 'a message lacks "jsonrpc": "2.0"')
            if "method" in member and "id" in member:
                _require(member.keys() == {"jsonrpc", "id", "method", "params"}, f"a request has {sorted(member)}")
                check(_type_of("ServerRequestParams", member["method"]), member["params"])
            elif "method" in member:
                _require(member.keys() == {"jsonrpc", "method", "params"}, f"a notification has {sorted(member)}")
                check(_type_of("ServerNotificationParams", member["method"]), member["params"])
            else:
                self._check_response(member)
            self.checked += 1
        return message

    def _check_response(self, response):
        outcome = "error" if "error" in response else "result"
        _require(response.keys() == {"jsonrpc", "id", outcome}, f"a response has {sorted(response)}")
        key = json.dumps(response["id"])
        request = self._unanswered[key].popleft() if self._unanswered[key] else None
        if not self._unanswered[key]:
            del self._unanswered[key]
        if outcome == "error":
            error = response["error"]
            check("RpcError", error)
            _require(error["code"] == ERRORS[error["data"]["kind"]].code, f"the code does not fit the kind: {error}")
        else:
            _require(request is not None, f"a result for {key}, which no request is waiting for")
            if request["method"] == "initialize":
                self._tree_api = bool((request["params"].get("capabilities") or {}).get("treeApi"))
            if self._tree_api or request["method"] not in _TRANSLATED:
                _check_params(request["method"], request.get("params"))
            check(_type_of("ClientRequestResults", request["method"]), response["result"])
