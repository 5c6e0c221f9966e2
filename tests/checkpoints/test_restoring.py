"""Planning and writing restores: exactness, merges, links, and restores that are cut short."""

import errno
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import traceback
from contextlib import suppress

import pytest

from tests.checkpoints.snapshot_folders import Work, plain_copy
from tests.support import host_git
from tests.support.platforms import WINDOWS, needs_modes, needs_symlinks, posix_only
from threadtree.server.errors import Refusal
from threadtree.server.snapshots import restoring
from threadtree.server.snapshots.disk import system
from threadtree.server.snapshots.objects import object_id
from threadtree.server.snapshots.restoring import Change
from threadtree.server.snapshots.store import MissingSnapshot

SHAPES = {
    "nothing": ":",
    "file": "echo file >@",
    "link": "ln -s ../outside @",
    "folder": "mkdir -p @/in/empty; echo in >@/in/f",
    "empty": "mkdir -m 750 @",
}


@pytest.fixture
def work(tmp_path):
    return Work(tmp_path)


def assert_round_trip(work, script):
    then = work.copy()
    back = work.step(script)
    now = work.copy()
    changed = work.restore(back)
    assert work.copy() == then == work.written_out(back.new)
    work.restore(Change(back.new, back.old))
    assert work.copy() == now
    return changed


@needs_modes
def test_modes_of_files_and_folders_come_back(work):
    work.sh("mkdir -m 700 private; mkdir -m 2775 shared; mkdir opened locked; touch private/key run locked/f")
    work.sh("chmod 600 private/key; chmod 751 run; chmod 700 opened; chmod 444 locked/f; chmod 555 locked")
    script = "chmod 644 run; chmod 755 opened locked; rm -rf private shared locked"
    assert assert_round_trip(work, script) == {**{"locked/f": "add", "private/key": "add", "run": "update"}}


@needs_modes
def test_a_file_in_a_read_only_folder_comes_back(work):
    work.sh("mkdir d; echo a >d/f; chmod 555 d")
    assert assert_round_trip(work, "echo b >d/f") == {"d/f": "update"}


@needs_symlinks
def test_odd_names_come_back(work):
    names = ["new\nline", "-rf", " ", "*", ":(top)x", "a\\b", "é", ".gitmodules", ".git.", "git~1", "100644-a"]
    names += ["n" * 255, *([os.fsdecode(b"\xff\xfe")] if sys.platform == "linux" else [])]
    for name in names:
        (work.folder / name).mkdir()
        (work.folder / name / name).write_bytes(os.fsencode(name))
        (work.folder / name / "link").symlink_to(name)
    assert len(assert_round_trip(work, "find . -mindepth 1 -delete")) == 2 * len(names)


@needs_symlinks
def test_files_folders_and_links_take_each_others_places(work, tmp_path):
    (tmp_path / "outside").mkdir()
    pairs = list(itertools.permutations(SHAPES, 2))
    work.sh(";".join(SHAPES[old].replace("@", f"{old}-{new}") for old, new in pairs))
    assert_round_trip(work, "rm -r ./*;" + ";".join(SHAPES[new].replace("@", f"{old}-{new}") for old, new in pairs))
    assert plain_copy(tmp_path / "outside") == {}


def test_only_the_steps_own_folders_go_and_only_when_empty(work):
    work.sh("mkdir users; echo '*.o' >.gitignore")
    back = work.step("mkdir -p own/deep shared built; touch users/f shared/f built/f built/f.o")
    work.sh("touch shared/mine")
    assert work.restore(back) == dict.fromkeys(["built/f", "shared/f", "users/f"], "delete")
    assert set(work.copy()) == {".gitignore", "users", "shared", "shared/mine", "built", "built/f.o"}


@needs_modes
def test_what_the_user_did_to_a_folder_stays(work):
    work.sh("mkdir mode replaced")
    back = work.step("chmod 750 mode; rmdir replaced")
    work.sh("chmod 700 mode; echo mine >replaced")
    assert work.restore(back) == {}


def test_the_users_edits_are_merged_three_ways(work):
    work.sh("seq 5 >both; echo a >mode; echo a >same; echo a >users")
    back = work.step("(echo first; seq 5) >both; echo b >mode; echo b >same")
    work.sh("echo last >>both; chmod 444 mode; echo a >same; echo mine >users")
    expected = work.copy() | {"both": ("0o100644", b"1\n2\n3\n4\n5\nlast\n"), "mode": ("0o100444", b"a\n")}
    assert work.restore(back) == {"both": "update", "mode": "update"}
    assert work.copy() == expected


@pytest.mark.parametrize(
    ("start", "step", "user", "conflicts"),
    [
        ("echo a >f", "echo b >f", "echo c >f", ["f"]),
        (":", "echo b >f", "echo c >f", ["f"]),
        ("echo a >f", "echo b >f", "rm f", ["f"]),
        ("echo a >f", "rm f", "echo c >f; echo f >../exclude; git init -q; mv ../exclude .git/info", ["f"]),
        (r"printf '\0\n1\n2\n3\n' >f", "echo b >>f", r"printf '\0c\n1\n2\n3\nb\n' >f", ["f"]),
        pytest.param("touch f", "chmod 600 f", "chmod 755 f", ["f"], marks=needs_modes),
        pytest.param("ln -s a f", "ln -sf b f", "ln -sf c f", ["f"], marks=needs_symlinks),
        ("echo a >f", "rm f", "mkdir -m 700 f f/empty; echo c >f/mine", ["f", "f/mine"]),
        ("mkdir d; echo a >d/f", "rm -r d", "echo c >d", ["d", "d/f"]),
    ],
)
def test_a_conflict_changes_nothing_and_what_force_replaces_can_be_had_back(work, start, step, user, conflicts):
    work.sh(start)
    then = work.copy()
    back = work.step(step)
    work.sh(user)
    users = work.copy()
    plan = work.plan(back)
    assert (plan.conflicts, work.copy()) == (conflicts, users)
    work.apply(plan)
    assert {path: each for path, each in work.copy().items() if not path.startswith(".git")} == then
    work.restore(Change(back.new, back.old), Change(plan.unforced, plan.before))
    assert work.copy() == users


def test_a_contested_change_conflicts_unless_it_is_already_made(work):
    back = work.step("touch a b; mkdir d")
    work.sh("rm b")
    plan = work.plan(back._replace(is_contested=True))
    assert (plan.conflicts, work.store.changed_paths(plan.before, plan.after)) == (["a"], {"a": "delete"})


@pytest.mark.parametrize(
    ("user", "cause"),
    [
        pytest.param("mkfifo f", "cannot be saved", marks=posix_only("Windows has no named pipes among files")),
        ("echo too large >f", "cannot be saved"),
        ("git init -q f", "belongs to git"),
    ],
)
def test_force_replaces_nothing_that_it_cannot_save(tmp_path, user, cause):
    work = Work(tmp_path, checkpoints_max_file_bytes=4)
    work.sh("touch f")
    back = work.step("rm f")
    work.sh(user)
    with pytest.raises(Refusal, match=cause):
        work.plan(back)


@pytest.mark.parametrize("step", ["echo b >d/f", "rm d/f", "touch d/new", "mkdir d/new", "rmdir d/e", "chmod 700 d/e"])
@pytest.mark.parametrize("is_planned", [False, True])
@needs_symlinks
def test_a_link_does_not_lead_a_restore_outside(work, tmp_path, step, is_planned):
    work.sh("mkdir -p d/e; echo a >d/f")
    back = work.step(step)
    plan = work.plan(back) if is_planned else None
    work.sh("mv d ../outside; ln -s ../outside d")
    outside, inside = plain_copy(tmp_path / "outside"), work.copy()
    with suppress(Refusal):
        work.apply(plan or work.plan(back))
    assert (plain_copy(tmp_path / "outside"), work.copy()) == (outside, inside)


def test_a_file_that_is_saved_during_the_restore_stays(work, monkeypatch):
    work.sh("echo old | tee a b")
    plan, end_file = work.plan(work.step("echo new | tee a b")), system.end_file

    def save_while_b_is_written(*arguments):
        if work.read("a") == "old\n":
            work.sh("echo mine >b")
        end_file(*arguments)

    monkeypatch.setattr(system, "end_file", save_while_b_is_written)
    with pytest.raises(Refusal, match="b changed while"):
        work.apply(plan)
    assert work.copy() == {"a": ("0o100644", b"new\n"), "b": ("0o100644", b"mine\n")}
    assert restoring.pending(work.store, work.folder) is None


def test_a_restore_whose_bytes_are_missing_is_undone(work):
    work.sh("echo a >a; echo lost >b")
    plan, now = work.plan(work.step("echo new | tee a b")), work.copy()
    oid = object_id("blob", b"lost\n")
    system.unlink(work.store.root / "git/objects" / oid[:2] / oid[2:])
    with pytest.raises(MissingSnapshot):
        work.apply(plan)
    assert (work.copy(), restoring.pending(work.store, work.folder)) == (now, None)


class Killed(BaseException):
    pass


def fail_from(patch, number, error, names):
    """Makes these system calls fail, from the one with this number on."""
    calls = itertools.count()

    def failing(real):
        def call(*arguments, **options):
            # Under Wine, the bridge to the host's git makes the same calls in this process.
            is_bridge = any(each.filename == host_git.__file__ for each in traceback.extract_stack())
            if not is_bridge and next(calls) >= number:
                raise error
            return real(*arguments, **options)

        return call

    for name in names:
        patch.setattr(os, name, failing(getattr(os, name)))


@pytest.mark.parametrize(
    ("error", "calls"),
    [
        (Killed(), ["replace", "unlink", "rmdir", "fchmod", "symlink"]),
        (OSError(errno.ENOSPC, "No space left on device"), ["fsync", "mkdir", "symlink"]),
    ],
    ids=["kill", "full disk"],
)
def test_a_restore_that_is_cut_short_at_any_point_is_undone(work, monkeypatch, error, calls):
    work.sh("mkdir -p a/b locked; echo 1 | tee a/b/f c locked/f")
    work.sh("touch link; chmod 444 locked/f" if WINDOWS else "ln -s c link; chmod 555 locked")
    then = work.copy()
    plan = work.plan(
        work.step("rm -r a c link; chmod u+w locked/f; echo 2 | tee a locked/f; mkdir -p c/empty; touch c/f")
    )
    now, partial = work.copy(), 0
    for number in itertools.count():
        with monkeypatch.context() as patch, suppress(Killed, Refusal):
            fail_from(patch, number, error, calls)
            restoring.apply(work.store, work.folder, plan, "token")
            break
        partial += work.copy() not in (then, now)
        restoring.undo(work.store, work.folder)
        assert (work.copy(), restoring.pending_folders(work.store)) == (now, [])
    assert partial
    assert (work.copy(), restoring.pending(work.store, work.folder)) == (then, "token")


KILLED_AT_D = """
import os, pathlib, signal, sys
from threadtree.server.config import Config
from threadtree.server.snapshots import restoring, store
replace = os.replace
os.replace = lambda old, new, **at: os.kill(os.getpid(), signal.SIGKILL) if new == "d" else replace(old, new, **at)
snapshots, folder = store.SnapshotStore(Config(db="threads.db")), pathlib.Path("work")
with snapshots.lock(folder):
    restoring.apply(snapshots, folder, restoring.Plan(*sys.argv[1:], [], None), "token")
"""


@posix_only("it ends a process by SIGKILL")
def test_undoing_a_killed_restore_keeps_what_the_user_wrote_since(work, tmp_path):
    work.sh("echo old | tee a b d")
    plan, now = work.plan(work.step("echo new | tee a b c d")), work.copy()
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_D, plan.before, plan.after], cwd=tmp_path, check=False)
    assert (killed.returncode, work.read("a")) == (-signal.SIGKILL, "old\n")
    work.sh("echo mine | tee b c")
    work.store.collect(list)
    with pytest.raises(Refusal, match="an earlier restore"):
        work.apply(plan)
    restoring.undo(work.store, work.folder)
    assert work.copy() == now | dict.fromkeys("bc", ("0o100644", b"mine\n"))


def change_at_random(folder, chance):
    path = folder
    for name in chance.choices(["a", "b", "a.b"], k=chance.randint(1, 3)):
        if path.is_symlink() or path.is_file():
            path.unlink()
        path.mkdir(exist_ok=True)
        path /= name
    kind = chance.choice(["file", "file", "link", "folder", "mode", "remove"])
    if kind == "mode" and path.exists() and not path.is_symlink():
        path.chmod(chance.choice([0o700, 0o750, 0o777]))
        return
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    if kind == "file":
        path.write_bytes(bytes(chance.choices(b"ab\r\n\0\xff", k=chance.randrange(4))))
    elif kind == "link":
        path.symlink_to(chance.choice(["a", "..", "nowhere"]))
    elif kind == "folder":
        path.mkdir()


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(1, 30))])
@needs_symlinks
def test_random_moves_match_plain_copies(work, seed):
    chance = random.Random(seed)
    here = work.take()
    copies = {here: work.copy()}
    for _ in range(20):
        for _ in range(chance.randint(1, 6)):
            change_at_random(work.folder, chance)
        here = work.take(previous=here)
        assert copies.setdefault(here, work.copy()) == work.copy()
        if chance.random() < 0.1:
            work.store.collect(lambda: copies)
        if chance.random() < 0.6:
            route = [here, *chance.choices(list(copies), k=chance.randint(1, 3))]
            work.restore(*itertools.starmap(Change, itertools.pairwise(route)))
            here = route[-1]
            assert (work.copy(), work.take()) == (copies[here], here)
