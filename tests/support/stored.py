"""Looks into a server's database from outside, whether that is a file or PostgreSQL."""

import contextlib
import sqlite3

from threadtree.server.config import is_postgres

RUINED = "UPDATE {}_data SET block = CAST(x'000000008f520000' || zeroblob(4004) AS BLOB) WHERE id = 10"
"""Gives an FTS5 table 2,002 levels, which is where `wear` ends."""


@contextlib.contextmanager
def opened(db, autocommit=False):
    """Gives `run(sql, *args)`, which takes `?` for arguments and returns rows. All that it runs is one transaction."""
    if not is_postgres(str(db)):
        with contextlib.closing(sqlite3.connect(db)) as connection, connection:
            yield lambda sql, *args: connection.execute(sql, args).fetchall()
        return
    import psycopg

    def run(sql, *args):
        cursor = connection.execute(sql.replace("?", "%s"), args or None)
        return cursor.fetchall() if cursor.description else []

    with psycopg.connect(db, options="-c search_path=threadtree", autocommit=autocommit) as connection:
        yield run


def query(db, sql, *args):
    with opened(db, autocommit=True) as run:
        return run(sql, *args)


def wear(db, table, deletes):
    """Leaves an FTS5 table as so many deletes would. In SQLite 3.40, a thousand ruin one that has several pages."""
    with opened(db) as run:
        column = run("SELECT name FROM pragma_table_info(?)", table)[0][0]
        for _ in range(deletes):
            run(f"INSERT INTO {table} (rowid, {column}) VALUES (1000000, 'passing')")
            run("COMMIT")
            run(f"INSERT INTO {table} ({table}, rowid, {column}) VALUES ('delete', 1000000, 'passing')")
            run(f"INSERT INTO {table} ({table}) VALUES ('optimize')")


def bytes_in(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def stored_bytes(db):
    """Every file in a database's folder. Of PostgreSQL, every value of every row: its dead rows are the operator's."""
    if not is_postgres(str(db)):
        return bytes_in(db.parent)
    with opened(db) as run:
        tables = run("SELECT tablename FROM pg_tables WHERE schemaname = 'threadtree'")
        values = [value for (table,) in tables for row in run(f"SELECT * FROM {table}") for value in row]
    return b"\n".join(value if isinstance(value, bytes) else str(value).encode() for value in values)


def stored_size(db):
    """Of PostgreSQL, that of the rows, since its files grow in steps and hold dead rows."""
    if is_postgres(str(db)):
        return len(stored_bytes(db))
    return query(db, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0][0]
