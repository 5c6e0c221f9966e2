"""Linux and macOS. An open folder is a descriptor, so a link that appears on the way to it leads nowhere."""

# ruff: noqa: E402, PTH208

import sys

assert sys.platform != "win32"

import fcntl
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

OpenFolder: TypeAlias = int


def any_length(path: Path) -> Path:
    """The path in a form that the system takes however long it is."""
    return path


def open_folder(name: str | Path, parent: OpenFolder | None = None) -> OpenFolder:
    return os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)


def close_folder(folder: OpenFolder) -> None:
    os.close(folder)


def names_in(folder: OpenFolder) -> list[str]:
    return os.listdir(folder)


def folder_status(folder: OpenFolder) -> os.stat_result:
    return os.fstat(folder)


def set_folder_mode(folder: OpenFolder, mode: int) -> None:
    os.fchmod(folder, stat.S_IMODE(mode))


def make_folder(name: str, parent: OpenFolder, mode: int) -> None:
    os.mkdir(name, 0o700, dir_fd=parent)
    made = open_folder(name, parent)
    try:
        set_folder_mode(made, mode)
    finally:
        os.close(made)


def lstat(name: str | Path, parent: OpenFolder | None = None) -> os.stat_result:
    return os.lstat(name, dir_fd=parent)


def read_link(name: str | Path, parent: OpenFolder | None = None) -> bytes | None:
    return os.fsencode(os.readlink(name, dir_fd=parent))


def open_file(name: str | Path, parent: OpenFolder | None = None) -> BinaryIO:
    return os.fdopen(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent), "rb")


def file_status(file: BinaryIO) -> os.stat_result:
    return os.fstat(file.fileno())


def create_file(name: str, parent: OpenFolder, mode: int, *, is_masked: bool = False) -> BinaryIO:
    """Opens a new file. It has exactly this mode once `end_file` is called, or else what the umask leaves of it."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    return os.fdopen(os.open(name, flags, mode if is_masked else 0o600, dir_fd=parent), "wb")


def end_file(file: BinaryIO, mode: int) -> None:
    file.flush()
    os.fchmod(file.fileno(), stat.S_IMODE(mode))


def create_link(name: str, parent: OpenFolder, target: bytes) -> None:
    os.symlink(target, os.fsencode(name), dir_fd=parent)


def replace(old: str | Path, new: str | Path, parent: OpenFolder | None = None) -> None:
    os.replace(old, new, src_dir_fd=parent, dst_dir_fd=parent)


def respell(old: str, new: str, parent: OpenFolder) -> None:
    """Gives a folder another spelling of its name."""
    os.rename(old, new, src_dir_fd=parent, dst_dir_fd=parent)


def unlink(name: str | Path, parent: OpenFolder | None = None) -> None:
    os.unlink(name, dir_fd=parent)


def rmdir(name: str | Path, parent: OpenFolder | None = None) -> None:
    os.rmdir(name, dir_fd=parent)


def remove_tree(folder: Path) -> None:
    """Removes as much as it can."""
    shutil.rmtree(folder, ignore_errors=True)


def publish(temporary: Path, file: Path) -> None:
    """Gives a finished file its name, unless that is taken."""
    os.link(temporary, file)


def make_marker(file: Path) -> None:
    """Makes a file with a random text, unless it is there. A link is made at once, and needs no free block."""
    file.symlink_to(secrets.token_hex(8))


def read_marker(file: Path) -> str:
    return str(file.readlink())


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def bytes_on_disk(found: os.stat_result) -> int:
    return found.st_blocks * 512


@contextmanager
def locked(file: Path, *, shared: bool) -> Iterator[None]:
    """Waits for a lock, which ends with its process at the latest."""
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
