"""Which images a provider will take. One that it refuses would spoil every later request."""

import re

UNSENDABLE_IMAGE = "[An image was here. It is not a PNG, JPEG, GIF or WebP that can be sent.]"

_DATA_URL = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,([A-Za-z0-9+/]++={0,2})")
_WEB_URL = re.compile(r"https?://[^\s/]\S*")


def is_sendable(url: str) -> bool:
    if inline := _DATA_URL.fullmatch(url):
        return (inline.end(1) - inline.start(1)) % 4 == 0
    return _WEB_URL.fullmatch(url) is not None


def data_url(media_type: str, data: str) -> str:
    return f"data:{media_type};base64,{data}"
