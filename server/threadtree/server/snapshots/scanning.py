"""Reads a working folder into a snapshot. A file whose `lstat` is as it was last time is not read again."""

import errno
import marshal
import operator
import stat
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from threadtree.server.held_files import retried
from threadtree.server.snapshots import trees, user_repositories
from threadtree.server.snapshots.disk import system
from threadtree.server.snapshots.folders import ABSENT, MAX_DEPTH, Folder, read_file
from threadtree.server.snapshots.ignoring import Layers, Rules, matches
from threadtree.server.snapshots.objects import Objects, Repository
from threadtree.server.snapshots.trees import Entry, Snapshot

Signature = tuple[int, int, int, int, int]
Hashed = dict[str, tuple[Signature | None, Entry]]
"""Files by name. The signature is `None` if the file was too fresh for it to prove anything."""

_signature = operator.attrgetter("st_mode", "st_size", "st_ino", "st_mtime_ns", "st_ctime_ns")
_SECOND_NS = 1_000_000_000
_CLOCK_TICK_NS = 30_000_000
_SINGLES = "/"
"""The key, among the prefixes of folders, of the files that were looked at one by one."""


class OverLimit(Exception):
    """A folder has too many files or bytes. The text is a clause that names the setting."""


@dataclass
class _Listing:
    """One folder, as a walk found it. Later scans share it, so they copy it to change it."""

    mode: int
    signature: Signature | None
    layers: Layers
    names: list[str]
    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    signatures: list[Signature] = field(default_factory=list)
    size: int = 0
    is_settled: bool = False
    """Whether each file is hashed or left out for good, so that equal signatures mean equal files."""
    left_out: list[str] = field(default_factory=list)
    children: dict[str, Entry] = field(default_factory=dict)
    tree: str | None = None


@dataclass
class StatCache:
    """What is known of a folder from earlier scans. The store has every object that it names."""

    hashed: dict[str, Hashed] = field(default_factory=dict)
    listings: dict[str, _Listing] = field(default_factory=dict)
    tracked: tuple[object, list[str]] = (None, [])
    """The ignored files that are tracked, after the rules and versions of indexes that they were worked out from."""
    held: frozenset[str] = frozenset()
    """The files that another program did not let go of. They are not waited for again until they have been read."""
    unsaved: int = 0

    @classmethod
    def load(cls, file: Path, repository: Repository) -> "StatCache":
        try:
            saved = marshal.loads(file.read_bytes())
            present = repository.present({row[3] for rows in saved.values() for row in rows})
            hashed = {
                prefix: {name: (signature, Entry(mode, oid)) for name, signature, mode, oid in rows if oid in present}
                for prefix, rows in saved.items()
            }
        except (OSError, EOFError, ValueError, TypeError, AttributeError, IndexError):
            return cls()
        return cls({prefix: files for prefix, files in hashed.items() if files})

    def dumps(self) -> bytes:
        return marshal.dumps(
            {
                prefix: [(name, signature, *entry) for name, (signature, entry) in files.items()]
                for prefix, files in self.hashed.items()
            }
        )


class Scan:
    """One look at a folder. Its `cache` is valid once the objects are flushed."""

    def __init__(self, objects: Objects, folder: Folder, cache: StatCache) -> None:
        self.cache = replace(cache, hashed=dict(cache.hashed))
        self._objects, self._folder, self._known = objects, folder, cache.listings
        self._max_file_bytes = folder.config.checkpoints_max_file_bytes
        self._started = time.time_ns()
        self._files = self._bytes = 0
        self._may_wait = True
        self._left_out: list[str] = []
        self._indexes: list[tuple[Path, str, str]] = []
        """For each repository: its git folder, and a prefix in its index with the prefix here that it stands for."""

    def whole(self, frozen: Snapshot | None, extra: Iterable[str]) -> Snapshot:
        """The whole folder, by the rules of `frozen` or else by those on the disk."""
        rules = frozen.rules if frozen else Rules()
        self.cache.listings = {}
        # The walk only lists and counts, so a folder that is past a limit costs no reading.
        self._walk(system.open_folder(self._folder.path), "", rules, (), reads_rules=not frozen)
        files = self._tree("")
        self.cache.hashed = {
            key: each for key, each in self.cache.hashed.items() if key in self.cache.listings or key == _SINGLES
        }
        tracked = frozen.tracked if frozen else self._tracked(rules)
        snapshot = Snapshot(files, rules, tracked, list(extra), self._left_out)
        return self.only(snapshot, {*tracked, *rules.ignored(snapshot.extra)})

    def only(self, snapshot: Snapshot, paths: Iterable[str]) -> Snapshot:
        """The snapshot with these files, and the folders above them, as they are on the disk."""
        files: dict[str, Entry | None] = {}
        left_out = set(snapshot.left_out)
        hashed = self.cache.hashed[_SINGLES] = dict(self.cache.hashed.get(_SINGLES, {}))
        for path in paths:
            files[path] = None
            left_out.discard(path)
            for each in trees.parents(path):
                if f"{each}/" not in files:
                    above = self._folder.lstat(each)
                    is_folder = above and stat.S_ISDIR(above.st_mode)
                    files[f"{each}/"] = Entry(above.st_mode, trees.EMPTY) if above and is_folder else None
            try:
                with self._folder.found(path) as (parent, name):
                    found = system.lstat(name, parent)
            except OSError as error:
                if error.errno not in ABSENT:
                    left_out.add(path)
                continue
            if stat.S_ISDIR(found.st_mode):
                if path in snapshot.left_out:
                    left_out.add(path)
                continue
            signature, (known, entry) = _signature(found), hashed.get(path, (None, None))
            if known != signature and self._folder.forbids(path):
                continue
            self._count(1, found.st_size if found.st_size <= self._max_file_bytes else 0)
            if known != signature:
                with self._folder.parent_of(path) as (parent, name):
                    entry = self._hash(parent, path, entry)
            if not entry:
                left_out.add(path)
                continue
            files[path], hashed[path] = entry, (self._trusted(signature), entry)
        return replace(snapshot, files=trees.edit(self._objects, snapshot.files, files, {}), left_out=list(left_out))

    def _trusted(self, signature: Signature) -> Signature | None:
        """The signature, unless a write in the same tick of the file system's clock could leave it the same."""
        changed = signature[4]
        tick = _CLOCK_TICK_NS if changed % _SECOND_NS else 2 * _SECOND_NS
        return signature if changed + tick < self._started else None

    def _count(self, files: int, size: int) -> None:
        self._files += files
        self._bytes += size
        config = self._folder.config
        if self._files > config.checkpoints_max_files:
            raise OverLimit(f"the folder has more than {config.checkpoints_max_files:,} files (checkpoints_max_files)")
        if self._bytes > (limit := config.checkpoints_max_folder_bytes):
            raise OverLimit(f"the folder has more than {limit:,} bytes (checkpoints_max_folder_bytes)")

    def _walk(self, opened: system.OpenFolder, prefix: str, rules: Rules, above: Layers, *, reads_rules: bool) -> None:
        """Lists an open folder and those below it, and closes it."""
        try:
            signature = _signature(system.folder_status(opened))
            names = system.names_in(opened)
            if reads_rules:
                self._read_rules(opened, prefix, names, rules)
            layers = rules.layers(prefix, above)
            listing = self._still_valid(opened, self._known.get(prefix), signature, layers, names)
            listing = listing or self._list(
                opened, prefix, _Listing(signature[0], self._trusted(signature), layers, names)
            )
            self._count(len(listing.files), listing.size)
            self.cache.listings[prefix] = listing
            for name in listing.folders:
                if prefix.count("/") >= MAX_DEPTH:
                    self._left_out.append(prefix + name)
                    continue
                try:
                    self._walk(
                        system.open_folder(name, opened), f"{prefix}{name}/", rules, layers, reads_rules=reads_rules
                    )
                except OSError as error:
                    if error.errno not in ABSENT:
                        self._left_out.append(prefix + name)
        finally:
            system.close_folder(opened)

    def _still_valid(
        self, opened: system.OpenFolder, known: _Listing | None, signature: Signature, layers: Layers, names: list[str]
    ) -> _Listing | None:
        if known and known.is_settled and (known.signature, known.layers, known.names) == (signature, layers, names):
            lstat = system.lstat
            with suppress(OSError):
                if [_signature(lstat(name, opened)) for name in known.files] == known.signatures:
                    return known
        return None

    def _list(self, opened: system.OpenFolder, prefix: str, listing: _Listing) -> _Listing:
        for name in listing.names:
            path = prefix + name
            try:
                found = system.lstat(name, opened)
            except FileNotFoundError:
                continue
            is_folder = stat.S_ISDIR(found.st_mode)
            if matches(listing.layers, path, is_folder=is_folder) or self._folder.hides(path, found):
                continue
            if is_folder:
                listing.folders.append(name)
            else:
                listing.files.append(name)
                listing.signatures.append(_signature(found))
                listing.size += found.st_size if found.st_size <= self._max_file_bytes else 0
        return listing

    def _read_rules(self, opened: system.OpenFolder, prefix: str, names: list[str], rules: Rules) -> None:
        found = [("", user_repositories.read_text(".gitignore", opened))] if ".gitignore" in names else []
        if ".git" in names and (git := user_repositories.git_folder(self._folder.path / prefix)):
            found.append(("", user_repositories.excludes(git)))
            rules.repositories.append(prefix)
            self._indexes.append((git, "", prefix))
        elif not prefix and (outer := user_repositories.enclosing(self._folder.path)):
            git, lead, from_above = outer
            found += from_above
            self._indexes.append((git, lead, ""))
        if found := [(lead, text) for lead, text in found if text]:
            rules.files[prefix] = found

    def _tracked(self, rules: Rules) -> list[str]:
        indexes = [(*each, user_repositories.index_version(each[0])) for each in self._indexes if rules.files]
        if self.cache.tracked[0] != (rules, indexes):
            paths = (
                prefix + path.removeprefix(lead)
                for git, lead, prefix, version in indexes
                for path in user_repositories.tracked(git, version)
                if path.startswith(lead)
            )
            ignored = {path for path in rules.ignored(paths) if not self._folder.forbids(path)}
            self.cache.tracked = (rules, indexes), list(ignored)
        return self.cache.tracked[1]

    def _tree(self, prefix: str) -> str:
        listing, children = self.cache.listings[prefix], {}
        for name in listing.folders:
            below = f"{prefix}{name}/"
            if below in self.cache.listings:
                children[name] = Entry(self.cache.listings[below].mode, self._tree(below))
        if not (tree := listing.tree):
            self._hash_files(prefix, listing)
        if not tree or children != listing.children:
            entries = {name: entry for name, (_, entry) in self.cache.hashed[prefix].items()} | children
            tree = trees.write_tree(self._objects, entries) if entries else trees.EMPTY
            self.cache.listings[prefix] = replace(listing, tree=tree, children=children)
        self._left_out += listing.left_out
        return tree

    def _hash_files(self, prefix: str, listing: _Listing) -> None:
        before = self.cache.hashed.get(prefix, {})
        hashed = self.cache.hashed[prefix] = {}
        listing.is_settled = True
        with ExitStack() as stack:
            opened = None
            with suppress(OSError):  # It may be gone by now.
                opened, _ = stack.enter_context(self._folder.parent_of(prefix))
            for name, signature in zip(listing.files, listing.signatures, strict=True):
                known, entry = before.get(name, (None, None))
                if known != signature:
                    entry = None if opened is None else self._hash(opened, prefix + name, entry)
                    known = self._trusted(signature)
                if entry:
                    hashed[name] = known, entry
                else:
                    listing.left_out.append(prefix + name)
                if not known or not (entry or signature[1] > self._max_file_bytes):
                    listing.is_settled = False

    def _hash(self, parent: system.OpenFolder, path: str, before: Entry | None) -> Entry | None:
        read = partial(read_file, path.rpartition("/")[2], parent, self._max_file_bytes)
        try:
            mode, data = retried(read) if self._may_wait and path not in self.cache.held else read()
        except OSError as error:
            if error.errno == errno.EBUSY:  # A scan waits in vain at most once.
                self._may_wait = False
                self.cache.held |= {path}
            return None
        self.cache.held -= {path}
        self.cache.unsaved += 1
        return Entry(mode, self._objects.put("blob", data, stored=before.oid if before else None))
