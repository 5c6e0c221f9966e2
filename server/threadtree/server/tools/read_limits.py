"""How much of a file one `read` returns, and what it says about the rest. No I/O."""

from collections.abc import Iterable
from itertools import islice

from threadtree.protocol.policy import Policy


def excerpt(lines: Iterable[bytes], first: int, total: int, limit: int | None, policy: Policy) -> str:
    """`lines` start at line number `first`, of the `total` that the file has."""
    kept: list[bytes] = []
    notes: list[str] = []
    room = policy.read_max_bytes
    for line in islice(lines, min(limit or total, policy.read_max_lines)):
        line = _cut(line, policy.read_max_line_chars)
        if len(line) > room:
            if not kept:
                kept.append(line[:room].decode(errors="ignore").encode() + b"\n")
                notes.append(f"[Line {first} is cut at {room} bytes. Use grep or shell for the rest of it.]")
            break
        kept.append(line)
        room -= len(line)
    last = first + len(kept) - 1
    if last < total:
        notes.append(f"[Showing lines {first}-{last} of {total}. Use offset={last + 1} to continue.]")
    return "\n".join([b"".join(kept).decode(errors="replace"), *notes])


def _cut(line: bytes, chars: int) -> bytes:
    if not chars or len(line) <= chars or len(text := line.decode(errors="replace").removesuffix("\n")) <= chars:
        return line
    return f"{text[:chars]} [line cut at {chars} characters]\n".encode()
