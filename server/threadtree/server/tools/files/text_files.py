"""Opens and walks through text files without ever waiting on a device or holding a whole file. All of it blocks."""

import codecs
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from anyio.from_thread import check_cancelled

from threadtree.server.errors import ToolFault
from threadtree.server.held_files import FileHeld
from threadtree.server.store.sqlite.open_files import is_open_database

_SNIFFED_BYTES = 8_192
_CHUNK_BYTES = 1 << 20
_CAUTION = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)


@contextmanager
def explaining(name: str) -> Iterator[None]:
    try:
        yield
    except FileHeld as error:
        raise ToolFault(f"{name}: {error.strerror}. Ask the user to close it there, then try again.") from None
    except OSError as error:
        raise ToolFault(f"{name}: {error.strerror or type(error).__name__}.") from None


@contextmanager
def open_text(path: Path, name: str) -> Iterator[BinaryIO]:
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        raise ToolFault(f"{name} is a folder. Use ls to list it.")
    if not stat.S_ISREG(mode):
        raise ToolFault(f"{name} is a device, pipe or socket, not a regular file.")
    if is_open_database(path):
        raise ToolFault(f"{name} is part of a database in use, not text.")
    with open(path, "rb", opener=lambda at, flags: os.open(at, flags | _CAUTION)) as file:
        start = file.read(_SNIFFED_BYTES) or b""
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise ToolFault(f"{name} is UTF-16 text. Convert it to UTF-8 first.")
        if b"\0" in start:
            raise ToolFault(f"{name} is a binary file, not text.")
        file.seek(0)
        yield file


def lines_of(file: BinaryIO, longest: int) -> Iterator[bytes]:
    """A file's lines, with no BOM and LF for CRLF. A line over `longest` bytes is cut, but stays over `longest`."""
    _rewind(file)
    while line := file.readline(longest + 2):
        rest = line
        while rest and not rest.endswith(b"\n"):
            check_cancelled()
            rest = file.readline(_CHUNK_BYTES)
        yield line[:-2] + b"\n" if line.endswith(b"\r\n") else line


def count_lines(file: BinaryIO) -> int:
    _rewind(file)
    count, last = 0, b"\n"
    while chunk := file.read(_CHUNK_BYTES):
        check_cancelled()
        count, last = count + chunk.count(b"\n"), chunk[-1:]
    return count + (last != b"\n")


def _rewind(file: BinaryIO) -> None:
    file.seek(0)
    if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
        file.seek(0)
