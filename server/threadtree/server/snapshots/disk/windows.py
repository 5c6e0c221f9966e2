"""Windows. An open folder is a path that was checked name by name, since a handle would keep others from removing it.

A mode says only whether a file is read-only. A symbolic link and a junction both count as links, and are neither read
nor made: making one takes a privilege, so a restore that removed it might not be able to put it back.
"""

# ruff: noqa: E402, PTH100, PTH101, PTH102, PTH104, PTH105, PTH106, PTH108, PTH208

import sys

assert sys.platform == "win32"

import ctypes
import errno
import msvcrt
import os
import re
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import wintypes
from pathlib import Path
from typing import BinaryIO, TypeAlias

from threadtree.server.held_files import retried

OpenFolder: TypeAlias = str

_FORBIDDEN = re.compile(r'[\\/:*?"<>|\0-\x1f]')
_NAME_SURROGATE = 0x2000_0000
"""The bit of a reparse tag that marks a link. Other reparse points, such as OneDrive's, are plain files and folders."""
_GENERIC_READ, _READ_ATTRIBUTES = 0x8000_0000, 0x80
_SHARE_ALL, _OPEN_EXISTING = 7, 3
_BACKUP_SEMANTICS, _OPEN_REPARSE_POINT = 0x0200_0000, 0x0020_0000
_EXCLUSIVE_LOCK = 2
_TICKS_BEFORE_1970 = 116_444_736_000_000_000

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = wintypes.HANDLE


class _BasicInfo(ctypes.Structure):
    """`FILE_BASIC_INFO`, whose times count ticks of 100 ns since 1601."""

    _fields_ = (
        *((name, wintypes.LARGE_INTEGER) for name in ("created", "accessed", "written", "changed")),
        ("attributes", wintypes.DWORD),
    )


def any_length(path: Path) -> Path:
    """The path in the form that has no limit of 260 characters, and in which `nul` and `name.` are plain names."""
    text = str(path)
    if not text.startswith("\\\\?\\"):
        text = os.path.abspath(text)  # It also resolves `..`, which this form does not allow.
        text = f"\\\\?\\UNC{text[1:]}" if text.startswith("\\\\") else f"\\\\?\\{text}"
    return Path(text)


def open_folder(name: str | Path, parent: OpenFolder | None = None) -> OpenFolder:
    path = _path(name, parent)
    if not stat.S_ISDIR(_mode(os.lstat(path))):
        raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
    return path


def close_folder(folder: OpenFolder) -> None:
    """Nothing is held open."""


def names_in(folder: OpenFolder) -> list[str]:
    return os.listdir(folder)


def folder_status(folder: OpenFolder) -> os.stat_result:
    return _status(folder)


def set_folder_mode(folder: OpenFolder, mode: int) -> None:
    """Every folder has the same mode."""


def make_folder(name: str, parent: OpenFolder, mode: int) -> None:
    os.mkdir(_path(name, parent))


def lstat(name: str | Path, parent: OpenFolder | None = None) -> os.stat_result:
    return _status(_path(name, parent))


def read_link(name: str | Path, parent: OpenFolder | None = None) -> bytes | None:
    return None


def open_file(name: str | Path, parent: OpenFolder | None = None) -> BinaryIO:
    """Unlike `open`, it lets others rename or remove the file meanwhile."""
    return os.fdopen(msvcrt.open_osfhandle(_open(_path(name, parent), _GENERIC_READ), os.O_NOINHERIT), "rb")


def file_status(file: BinaryIO) -> os.stat_result:
    found = os.fstat(file.fileno())
    return os.stat_result((_mode(found), *found[1:]))


def create_file(name: str, parent: OpenFolder, mode: int, *, is_masked: bool = False) -> BinaryIO:
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_BINARY
    return os.fdopen(os.open(_path(name, parent), flags, stat.S_IMODE(mode)), "wb")


def end_file(file: BinaryIO, mode: int) -> None:
    file.flush()


def create_link(name: str, parent: OpenFolder, target: bytes) -> None:
    """Writes a committed link as git does where there are none: as a file that holds its target."""
    with create_file(name, parent, 0o644) as file:
        file.write(target)


def make_read_only(name: str, parent: OpenFolder) -> None:
    os.chmod(_path(name, parent), stat.S_IREAD)


def replace(old: str | Path, new: str | Path, parent: OpenFolder | None = None) -> None:
    with _writable(target := _path(new, parent)):
        retried(lambda: os.replace(_path(old, parent), target))


def respell(old: str, new: str, parent: OpenFolder) -> None:
    retried(lambda: os.rename(_path(old, parent), _path(new, parent)))


def unlink(name: str | Path, parent: OpenFolder | None = None) -> None:
    with _writable(path := _path(name, parent)):
        retried(lambda: os.unlink(path))


def rmdir(name: str | Path, parent: OpenFolder | None = None) -> None:
    with _writable(path := open_folder(name, parent)):  # Windows would remove a junction too.
        retried(lambda: os.rmdir(path))


def remove_tree(folder: Path) -> None:
    """Removes as much as it can. `shutil.rmtree` would leave what is read-only."""
    with suppress(OSError):
        for path in any_length(folder).iterdir():
            with suppress(OSError):
                (remove_tree if stat.S_ISDIR(_mode(path.lstat())) else unlink)(path)
        rmdir(folder)


def publish(temporary: Path, file: Path) -> None:
    retried(lambda: temporary.rename(file))


def make_marker(file: Path) -> None:
    temporary = file.parent / "tmp" / (text := secrets.token_hex(8))
    try:
        temporary.write_bytes(text.encode())
        publish(temporary, file)
    finally:
        temporary.unlink(missing_ok=True)


def read_marker(file: Path) -> str:
    with open_file(file) as opened:
        return opened.read().hex()


def sync_folder(folder: Path) -> None:
    """Windows has no call for it."""


def bytes_on_disk(found: os.stat_result) -> int:
    return found.st_size


@contextmanager
def locked(file: Path, *, shared: bool) -> Iterator[None]:
    """`msvcrt.locking` has no shared lock, and gives up after ten seconds."""
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT)
    try:
        handle = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
        from_start = (ctypes.c_uint64 * 4)()  # An `OVERLAPPED` that is all zeros.
        if not _kernel.LockFileEx(handle, 0 if shared else _EXCLUSIVE_LOCK, 0, 1, 0, from_start):
            raise ctypes.WinError(ctypes.get_last_error())
        try:
            yield
        finally:
            _kernel.UnlockFileEx(handle, 0, 1, 0, from_start)  # Closing frees it only in the system's own time.
    finally:
        os.close(descriptor)


def _path(name: str | Path, parent: OpenFolder | None) -> str:
    if parent is None:
        return str(any_length(Path(name)))
    if _FORBIDDEN.search(str(name)):  # It would name another folder's file, or a stream.
        raise OSError(errno.ENOENT, f"Windows does not allow the name {name}")
    return f"{parent.removesuffix(os.sep)}{os.sep}{name}"


def _open(path: str, access: int) -> int:
    # A placeholder's bytes are fetched only if its reparse point is followed.
    flags = _BACKUP_SEMANTICS | (0 if access == _GENERIC_READ else _OPEN_REPARSE_POINT)
    handle: int = _kernel.CreateFileW(path, wintypes.DWORD(access), _SHARE_ALL, None, _OPEN_EXISTING, flags, None)
    if handle == wintypes.HANDLE(-1).value:
        raise ctypes.WinError(ctypes.get_last_error())
    return handle


def _mode(found: os.stat_result) -> int:
    """Python calls a junction a folder, and calls a file executable by its name, though not once it is open."""
    if found.st_reparse_tag & _NAME_SURROGATE:
        return stat.S_IFLNK | 0o777
    if stat.S_ISDIR(found.st_mode):
        return stat.S_IFDIR | 0o755
    return stat.S_IFMT(found.st_mode) | (0o644 if found.st_mode & stat.S_IWUSR else 0o444)


def _status(path: str) -> os.stat_result:
    """Its `st_ctime_ns` is the time of the last change, where Python gives that of creation."""
    found, info = os.lstat(path), _BasicInfo()
    with suppress(OSError):
        handle = wintypes.HANDLE(_open(path, _READ_ATTRIBUTES))
        _kernel.GetFileInformationByHandleEx(handle, 0, ctypes.byref(info), ctypes.sizeof(info))
        _kernel.CloseHandle(handle)
    changed = (info.changed - _TICKS_BEFORE_1970) * 100 if info.changed else found.st_mtime_ns  # FAT keeps none.
    return os.stat_result((_mode(found), *found[1:]), {"st_mtime_ns": found.st_mtime_ns, "st_ctime_ns": changed})


@contextmanager
def _writable(path: str) -> Iterator[None]:
    """Windows neither removes nor replaces what is read-only. If that fails all the same, it is read-only again."""
    is_read_only = os.path.lexists(path) and not os.lstat(path).st_mode & stat.S_IWUSR
    if is_read_only:
        os.chmod(path, stat.S_IWRITE)
    try:
        yield
    except OSError:
        if is_read_only:
            os.chmod(path, stat.S_IREAD)
        raise
