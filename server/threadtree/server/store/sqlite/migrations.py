"""The stored format and its upgrades. Format N is what the first N scripts make; a released script never changes."""

import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from threadtree.server.errors import Refusal
from threadtree.server.store.database import too_new
from threadtree.server.store.transaction import Tx
from threadtree.server.store.upgrades import upgrade_rows

APPLICATION_ID = int.from_bytes(b"ThTr")
SCRIPTS = [Path(__file__).with_name(f"format_{number}.sql") for number in (1, 2)]


async def format_of(tx: Tx, name: str, scripts: Sequence[Path]) -> int:
    """The stored format, or zero if the file is empty. Refuses a file that is not ours to change."""
    [(application, version, tables)] = await tx.rows(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    )
    if application != APPLICATION_ID and (tables or application or version):
        raise Refusal("storeCorrupt", f"{name} is another program's SQLite database, not a Threadtree one")
    if version > len(scripts):
        raise too_new(name, version, len(scripts))
    return int(version)


async def upgrade(tx: Tx, name: str, scripts: Sequence[Path]) -> None:
    """Upgrades in a write transaction. It reads the format again there, since another process may have come first."""
    found = await format_of(tx, name, scripts)
    if found == 1:  # A thousand deletes could wear out its word index, which the next script drops.
        from threadtree.server.store.sqlite.words import make_droppable

        await make_droppable(tx, "words")
    for script in scripts[found:]:
        for statement in _statements(script.read_text("utf-8")):
            await tx.run(statement)
    await upgrade_rows(tx, found)
    await tx.run(f"PRAGMA application_id = {APPLICATION_ID}")
    await tx.run(f"PRAGMA user_version = {len(scripts)}")


def _statements(script: str) -> Iterator[str]:
    """Splits a script into statements, because `executescript` would commit the upgrade's transaction."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    if statement.strip():
        yield statement
