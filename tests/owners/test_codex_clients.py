"""Codex's clients are shown the root as the folder of an owner's thread, and send it back."""

from pathlib import Path

import pytest

from tests.support.owners import Owners
from tests.support.talk import Talk, exchanges

ROOT = str(Path("/").absolute())


@pytest.fixture(scope="module", params=["sqlite", pytest.param("postgres", marks=pytest.mark.exhaustive)])
def owners(request, module_spawn, tmp_path_factory):
    is_sqlite = request.param == "sqlite"
    db = tmp_path_factory.mktemp("db") / "t.db" if is_sqlite else request.getfixturevalue("postgres").new_database()
    return Owners(module_spawn, db)


def test_a_thread_is_listed_and_found_under_the_folder_that_it_shows(owners, tmp_path):
    (talk := Talk(owners.connect("alice"))).say(*exchanges(1))
    in_folder = Talk(owners.connect("alice", folder=tmp_path))
    Talk(owners.connect("bob"))
    codex = owners.connect("alice", capabilities={})

    def listed(cwd):
        return {thread["id"] for thread in codex.call("thread/list", cwd=cwd)["data"]}

    assert listed(ROOT) == {talk.id}
    assert listed(str(tmp_path)) == {in_folder.id}
    assert listed([ROOT, str(tmp_path)]) == {talk.id, in_folder.id}
    assert [each["thread"]["cwd"] for each in codex.call("thread/search", searchTerm="question")["data"]] == [ROOT]


def test_the_operator_can_send_back_the_folder_of_an_owners_thread(owners):
    codex, theirs, own = owners.connect(None, capabilities={}), Talk(owners.connect("carol")), Talk(owners.operator)
    for talk in (theirs, own):
        assert codex.call("thread/resume", threadId=talk.id, cwd=ROOT)["cwd"] == ROOT
    assert (theirs.read()["cwd"], own.read()["cwd"]) == ("", ROOT)
