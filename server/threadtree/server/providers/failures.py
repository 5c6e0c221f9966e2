"""Reads a provider's error: what kind it is, how long to wait, and what to tell the user."""

import email.utils
import math
import re
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote, urlsplit

from threadtree.server.jsontext import Json
from threadtree.server.providers.assembly import mended
from threadtree.server.providers.endpoints import Endpoint
from threadtree.server.providers.reply import FailureKind, ModelFailure

_MOST_QUOTED_CHARS = 600
_SHORTEST_SECRET = 4
"""Local servers are given keys such as `x`, and hiding those would only garble the message."""

_QUOTA = re.compile(
    r"insufficient_quota|billing_(?:error|hard_limit|not_active)|usage_limit_reached|credit balance|insufficient "
    r"(?:credits|balance)|specified (?:workspace )?api usage limits"
)
_RATE = re.compile(r"rate.?limit|too many requests|throttl|please wait|tokens per (?:min|day)|slow_down")
_OVERFLOW = re.compile(
    r"prompt (?:is )?too long|exceed context limit|request_too_large|context_length_exceeded|maximum context length"
    r"|exceeds the context window|exceed_context_size_error|exceeds the available context size|maximum model length"
    r"|context size has been exceeded|greater than the context length|input token count.{0,60}exceeds the maximum"
    r"|input is too long|maximum prompt length"
)
_WINDOW = re.compile(
    r"(?:tokens > |context limit: \d+ \+ \d+ > |maximum (?:context|prompt) length is |maximum model length of "
    r"|available context size \(|tokens allowed \()(\d{1,9})"
)
_REASONING = re.compile(
    r"invalid_encrypted_content|encrypted content|bound to a different conversation|invalid .?signature"
    r"|thought.?signature|thinking.{0,80}cannot be modified|invalid .data. in .redacted_thinking"
    r"|without its required|item with id .rs_"
)
# An error inside a stream has no status of its own.
_STATUSES = {
    "authentication_error": 401,
    "invalid_api_key": 401,
    "permission_error": 403,
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "not_found_error": 404,
}


def failure_of(endpoint: Endpoint, body: Any, status: int | None, headers: Mapping[str, str]) -> ModelFailure:
    """`body` is the error's JSON, or else its text. `status` is None for an error event."""
    error = _error_in(body)
    said = str(error.get("message") or error.get("detail") or error.get("error") or "no reason was given")
    clues = f"{error.get('type')} {error.get('code')} {said[:10_000]} {error.get('metadata', '')}".lower()
    kind = _kind(status or _implied_status(error), clues)
    lead = {
        "unauthorized": f"refused access ({_key_advice(endpoint)})",
        "quota": "says that the account's quota or credit is used up",
        "rateLimited": "is limiting the rate of requests",
        "overflow": "says that the request does not fit the model's context window",
        "reasoning": "refused the model's earlier reasoning",
        "server": "failed",
    }.get(kind, "refused the request")
    if status and (status in (404, 405) or 300 <= status < 400):
        redirect = "redirects are not followed; " if status < 400 else ""
        lead += f" ({redirect}check base_url, provider and the model's name, {endpoint.model})"
    message = f"{place_of(endpoint)} {lead}: {f'HTTP {status}: ' if status else ''}{quoted(endpoint, said)}"
    window = _window(error, clues) if kind == "overflow" else None
    return ModelFailure(kind, message, status=status, retry_after=_retry_after(headers), window=window)


def place_of(endpoint: Endpoint) -> str:
    """Names the server, without the credentials or the query that its URL may hold."""
    host = re.split(r"[/?#]", endpoint.base_url.partition("://")[2].rpartition("@")[2])[0]
    return f"the model's server at {host}"


def quoted(endpoint: Endpoint, text: str) -> str:
    """Outside text, made safe to show: servers and libraries repeat keys in their errors."""
    url = urlsplit(endpoint.base_url)
    for secret in (endpoint.api_key, url.password, unquote(url.password or ""), url.username, url.query):
        if secret and len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[hidden]")
    return mended(" ".join(text[:_MOST_QUOTED_CHARS].split()))


def _error_in(body: Any) -> Json:
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return {"message": body}
    return body["error"] if isinstance(body.get("error"), dict) else body


def _implied_status(error: Json) -> int:
    if isinstance(code := error.get("code"), int) and 400 <= code < 600:
        return code
    return _STATUSES.get(str(code)) or _STATUSES.get(str(error.get("type")), 500)


def _kind(status: int, clues: str) -> FailureKind:
    if status == 402 or _QUOTA.search(clues):
        return "quota"
    if status in (401, 403):
        return "unauthorized"
    if status == 429 or (status != 413 and _RATE.search(clues)):
        return "rateLimited"
    if status == 413 or _OVERFLOW.search(clues):
        return "overflow"
    if _REASONING.search(clues):
        return "reasoning"
    return "server" if status >= 500 or status in (408, 409) else "badRequest"


def _key_advice(endpoint: Endpoint) -> str:
    return f"check the key in {endpoint.api_key_env}" if endpoint.api_key else f"{endpoint.api_key_env} is not set"


def _window(error: Json, clues: str) -> int | None:
    if isinstance(size := error.get("n_ctx"), int):
        return size
    return int(named[1]) if (named := _WINDOW.search(clues)) else None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        text = headers.get(name, "")
        try:
            seconds = float(text) * unit
        except ValueError:
            try:
                seconds = email.utils.parsedate_to_datetime(text).timestamp() - time.time()
            except (ValueError, OverflowError):
                continue
        if math.isfinite(seconds):
            return max(seconds, 0)
    return None
