"""A temporary PostgreSQL on loopback, which takes a password."""

import contextlib
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.programs import missing

PASSWORD = "pw-7f3a9c-never-shown"


def programs_folder():
    """`POSTGRES_BIN`, or where `initdb` is on PATH, or where Debian puts it."""
    on_path = shutil.which("initdb", path=os.environ.get("POSTGRES_BIN"))
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else missing("PostgreSQL's initdb is not on PATH or in POSTGRES_BIN")


class Postgres:
    """Without `durable` it skips fsync, which matters only if the machine itself goes down."""

    def __init__(self, *, durable=False):
        self._bin, self._durable, self._numbers = programs_folder(), durable, itertools.count()
        self.folder = Path(tempfile.mkdtemp(prefix="threadtree-postgres-"))
        # It refuses to run as root.
        self._user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
        (self.folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._run("initdb", "-U", "tester", "--pwfile=password", "-A", "md5", "-E", "UTF8", "--locale=C", "--no-sync")
        self.start()

    def start(self):
        settings = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=300"
        self._run("pg_ctl", "-o", settings + ("" if self._durable else " -c fsync=off"), "-l", "log", "-w", "start")

    def stop(self, mode="fast"):
        """`immediate` is a crash: the next start recovers from the log."""
        self._run("pg_ctl", "-m", mode, "-w", "stop")

    @contextlib.contextmanager
    def frozen(self):
        """Pauses all its processes, so that it neither answers nor hangs up."""
        pids = [int((self.folder / "data" / "postmaster.pid").read_text().split()[0])]

        def send(number):
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, number)

        try:
            with self.connect() as connection:
                send(signal.SIGSTOP)  # First the one that starts the others.
                others = connection.execute("SELECT pid FROM pg_stat_activity WHERE pid != pg_backend_pid()")
                pids += [pid for (pid,) in others]
            send(signal.SIGSTOP)
            yield
        finally:
            send(signal.SIGCONT)

    def freeze(self):
        """Returns what undoes `frozen`."""
        stack = contextlib.ExitStack()
        stack.enter_context(self.frozen())
        return stack.close

    def close(self):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def url(self, name="postgres"):
        return f"postgresql://tester:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        """Returns its URL."""
        name = f"test_{next(self._numbers)}"
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def connect(self, url=None):
        return psycopg.connect(url or self.url(), autocommit=True, options="-c search_path=threadtree")

    def _run(self, program, *args):
        command = [self._bin / program, "-D", "data", *args]
        done = subprocess.run(command, cwd=self.folder, user=self._user, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
