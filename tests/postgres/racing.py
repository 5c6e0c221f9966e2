"""Makes writers overlap for certain, so that a test of a race does not pass by luck."""

import contextlib
import time

from tests.support.stdio import DEADLINE_SECONDS

_WAITING = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"


@contextlib.contextmanager
def held_back(postgres, url, obstacle, writers):
    """Runs `obstacle`, then the block, and rolls it back once that many writers are waiting for locks."""
    with postgres.connect(url) as blocker, postgres.connect(url) as watcher, blocker.transaction(force_rollback=True):
        blocker.execute(obstacle)
        yield
        deadline = time.monotonic() + DEADLINE_SECONDS
        while watcher.execute(_WAITING).fetchone()[0] < writers:
            assert time.monotonic() < deadline, f"fewer than {writers} writers came to wait"
            watcher.execute("SELECT pg_sleep(0.01)")
