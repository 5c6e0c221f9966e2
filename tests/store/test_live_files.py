import sqlite3
from contextlib import closing


def test_no_tool_or_import_drops_the_locks_on_the_database(spawn):
    server = spawn()
    thread_id = server.call("thread/start", cwd=str(server.db.parent))["thread"]["id"]
    for name in (server.db.name, f"{server.db.name}-shm"):
        read = server.call("thread/tools/call", threadId=thread_id, tool="read", arguments={"path": name})
        assert "database in use" in read["text"]
        path = str(server.db.with_name(name))
        assert "database in use" in server.refused("thread/files/attach", threadId=thread_id, path=path).message
        assert "database in use" in server.refused("thread/import", path=path).message
    server.call("thread/tools/call", threadId=thread_id, tool="grep", arguments={"pattern": "x"})
    # A connection that finds itself the last one removes the log as it closes.
    with closing(sqlite3.connect(server.db)) as other:
        other.execute("SELECT count(*) FROM threads").fetchone()
    assert server.db.with_name(f"{server.db.name}-wal").exists()
