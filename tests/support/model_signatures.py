"""Signs the mock model's reasoning, and refuses any that comes back changed, foreign or behind another prefix."""

import hashlib
import json

from tests.support.strict_requests import InvalidRequest


def without_marks(value):
    """What a provider compares: cache marks do not count, and a string is the same as one text block."""
    if isinstance(value, list):
        return [without_marks(member) for member in value]
    if not isinstance(value, dict):
        return value
    plain = {key: without_marks(member) for key, member in value.items() if key != "cache_control"}
    for key in ("content", "system"):
        if isinstance(plain.get(key), str):
            plain[key] = [{"type": "text", "text": plain[key]}]
    return plain


def _digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def signature(request, text, before=None):
    """For reasoning that follows the first `before` messages, or all of them. Responses binds it to no prefix."""
    body = request.body
    prefix = {"system": body.get("system"), "tools": body.get("tools"), "messages": body.get("messages", [])[:before]}
    bound = None if request.format == "openai-responses" else without_marks(prefix)
    return "/".join(map(_digest, ([body["model"], request.key], text, bound))) + "+=="


def _signed(request):
    if request.format == "openai-responses":
        for item in request.body["input"]:
            if item.get("type") == "reasoning":
                yield None, "".join(part["text"] for part in item["summary"]), item.get("encrypted_content")
        return
    for position, message in enumerate(request.body["messages"]):
        for detail in message.get("reasoning_details", []):
            yield position, detail.get("text", ""), detail.get("signature") or detail.get("data")
        for block in message["content"] if isinstance(message.get("content"), list) else []:
            if block["type"] in ("thinking", "redacted_thinking"):
                yield position, block.get("thinking", ""), block.get("signature") or block.get("data")


def check_reasoning(request):
    for position, text, given in _signed(request):
        if given == (expected := signature(request, text, position)):
            continue
        if request.format == "openai-responses":
            raise InvalidRequest("The encrypted content could not be verified.")
        if str(given).split("/")[:2] == expected.split("/")[:2]:
            raise InvalidRequest(f"messages.{position}: the thinking block is bound to a different conversation")
        raise InvalidRequest(f"messages.{position}: Invalid `signature` in `thinking` block")
