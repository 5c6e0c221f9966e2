"""Runs each kind of work out of room. It is a program, so that it can have a mount namespace of its own.

python -m tests.system.faults.full_disk tmpfs|rlimit FOLDER SEED FAILURES
"""

import contextlib
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil

from tests.support.ledger import assert_sound
from tests.support.model import MockModel
from tests.support.peer import RpcFailure
from tests.support.stored import query
from tests.system.faults import project
from tests.system.faults.forked import ForkedServers
from tests.system.faults.work import TurnFailed, use_tools
from tests.system.faults.workload import KINDS, Workload

MAX_ROOM = 256 * 1024
REFUSABLE = [kind for kind in KINDS if kind != "edit"]
"""A turn goes on without its checkpoints, and a tool's failure is the model's to handle, so `edit` need not fail."""
IN_STEPS = ("turn", "import", "erase")
"""These take several commits, of which the first may be stored."""
CAUSES = re.compile(r"is full|space on its disk|No space left on device|File too large")


@contextlib.contextmanager
def tmpfs_filled(peer, room):
    ballast, disk = peer.db.with_name("ballast"), os.statvfs(peer.db)
    with ballast.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, disk.f_bavail * disk.f_frsize - room)
    yield
    ballast.unlink()


@contextlib.contextmanager
def file_size_limited(peer, room):
    server = psutil.Process(peer.transport.process.pid)
    soft, hard = server.rlimit(psutil.RLIMIT_FSIZE)
    server.rlimit(psutil.RLIMIT_FSIZE, (room, hard))
    yield
    server.rlimit(psutil.RLIMIT_FSIZE, (soft, hard))


def check_message(failure, kind, db):
    """It gives the cause, and names the database if that is what could not be written."""
    error = getattr(failure, "kind", "storeUnavailable")
    assert CAUSES.search(str(failure)), failure
    if error == "storeUnavailable":
        assert str(db) in str(failure), failure
    else:
        assert kind in project.KINDS and error in ("noCheckpoint", "conflict"), failure


def run_out_of_room(workload, kind, filled, room):
    """Tries with less room each time, until the work fails."""
    operator = workload.operator
    while True:
        job = workload.prepare(kind)
        query(operator.db, "PRAGMA wal_checkpoint(TRUNCATE)")  # The log's old pages would be room too.
        with filled(operator, room):
            try:
                job.run()
            except (RpcFailure, TurnFailed) as failure:
                if kind == "import" and "importFailed: cannot keep the content in a temporary file" in str(failure):
                    assert CAUSES.search(str(failure)), failure
                elif job.peer is operator:
                    check_message(failure, kind, operator.db)
                else:
                    assert getattr(failure, "kind", "storeUnavailable") == "storeUnavailable", failure
                    assert str(operator.db.parent) not in str(failure), "an owner was told the server's path"
                for thread in operator.pages("thread/list", limit=100):
                    operator.call("thread/items/list", threadId=thread["id"], limit=1)
                cut_short = isinstance(failure, TurnFailed)
                break
        assert room, f"{kind} succeeded with no room at all"
        room //= 2
    if cut_short:  # If even its end could not be written, it comes when the lease has run out.
        assert job.peer.wait_for("turn/completed")["turn"]["status"] in ("failed", "interrupted")
    return job


def main(way, folder, rng, failures):
    os.environ["THREADTREE_LEASE_SECONDS"] = "1.5"
    (disk := folder / "disk").mkdir()
    if way == "tmpfs":
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk], check=True)
    filled = tmpfs_filled if way == "tmpfs" else file_size_limited
    with contextlib.closing(MockModel()) as model:
        for done in range(0, failures, len(REFUSABLE)):
            kinds = rng.sample(REFUSABLE, len(REFUSABLE))[: failures - done]
            use_tools(model)
            (store := disk / str(done)).mkdir()
            servers = ForkedServers(store / "threads.db", model, folder)
            workload = Workload(servers.listening(), rng, store)
            try:
                for kind in kinds:
                    job = run_out_of_room(workload, kind, filled, rng.randrange(MAX_ROOM))
                    assert_sound(servers.db)
                    assert not job.recover() or kind in IN_STEPS, f"a refused {kind} was stored"
                    workload.prepare(kind).run()
                    workload.verify()
                workload.verify_checkpoints()
                assert_sound(servers.db)
            finally:
                workload.operator.kill()
            assert not model.take_refusals()
            shutil.rmtree(store)
            print(f"{way}: {done + len(kinds)} of {failures} failures", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), random.Random(int(sys.argv[3])), int(sys.argv[4]))
