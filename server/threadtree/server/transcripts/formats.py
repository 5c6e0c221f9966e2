"""Tells a transcript's format from its content, and finds its reader."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from threadtree.protocol.calls.transcripts import ImportFormat
from threadtree.server.errors import Refusal
from threadtree.server.jsontext import Json
from threadtree.server.transcripts import claude_code, codex, pi
from threadtree.server.transcripts.jsonl import Warnings, read_records
from threadtree.server.transcripts.lossless import records
from threadtree.server.transcripts.transcript import Transcript

Reader = Callable[[Path, ExitStack], Iterable[Transcript]]
"""Gives a file's threads, the main one first. Each is read to its end before the next is asked for."""

_RECORDS_SEARCHED = 200
"""Not every format has a header, and the first lines may be damaged."""

_RECOGNISERS: dict[ImportFormat, Callable[[Json], bool]] = {
    "threadtree": records.recognises,
    "pi": pi.recognises,
    "codex": codex.recognises,
    "claude-code": claude_code.recognises,
}
READERS: dict[ImportFormat, Reader] = {
    "pi": lambda path, files: [pi.read(files.enter_context(path.open("rb")), path.name)],
    "codex": codex.read,
    "claude-code": claude_code.read,
}


def format_of(path: Path) -> ImportFormat:
    warnings = Warnings()
    with path.open("rb") as file:
        for record in islice(read_records(file, warnings), _RECORDS_SEARCHED):
            for name, recognises in _RECOGNISERS.items():
                if recognises(record.value):
                    return name
    cause = "The file is not a transcript: it has no record of Pi's, Claude Code's, Codex's or Threadtree's"
    raise Refusal("importFailed", "; ".join([cause, *warnings.texts[:2]]), not_transcript=True)
