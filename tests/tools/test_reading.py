"""`read`, `grep` and `ls`, and what all tools do with bad arguments."""

import json
import os

import pytest

from tests.support.platforms import NO_SUCH_FILE, needs_symlinks, posix_only
from tests.support.project import Project

NAMES = ["read", "grep", "ls", "write", "edit", "shell", "history_search", "history_read"]


def numbered(first, last):
    return "".join(f"line {number}\n" for number in range(first, last + 1))


@pytest.mark.parametrize("api", ["openai-chat", "openai-responses", "anthropic"])
def test_tools_are_declared_briefly_in_each_format(project, api):
    tools = project.server.call("thread/tools/list", threadId=project.id, format=api)["tools"]
    declared = [tool.get("function", tool) for tool in tools]
    assert [tool["name"] for tool in declared] == NAMES
    schema = declared[0].get("parameters") or declared[0]["input_schema"]
    assert (list(schema["properties"]), schema["required"]) == (["path", "offset", "limit"], ["path"])
    assert len(json.dumps(tools[:6])) < 2_500
    assert len(json.dumps(tools[6:])) < 900


def test_an_unknown_tool_is_refused_with_the_known_ones(project):
    assert ", ".join(NAMES) in project.server.refused("thread/tools/call", threadId=project.id, tool="cat").message


@pytest.mark.parametrize("arguments", [None, "", " \n", "{}", '{"path": "."}', {"path": None, "offset": "1"}])
def test_arguments_may_be_text_blank_or_loose(project, arguments):
    assert project.call("ls", arguments) == {"success": True, "text": "[The folder is empty.]"}


names_the_length = posix_only("Windows reports a name that is too long as one that it cannot find or use")


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("read", '{"path": "a', "not valid JSON"),
        ("read", "[1]", "one JSON object"),
        ("read", {}, "path: Field required"),
        ("read", {"path": "a", "lines": 3}, "This tool takes: path, offset, limit."),
        ("read", {"path": "a", "offset": 0}, "offset"),
        ("read", {"path": "a\0b"}, "NUL"),
        ("read", {"path": "absent"}, f"absent: {NO_SUCH_FILE}"),
        pytest.param("read", {"path": "a" * 1_000}, "too long", marks=names_the_length),
        ("read", {"path": "."}, "is a folder"),
        ("write", {"path": ".", "content": ""}, "is a folder"),
        pytest.param("write", {"path": "a" * 1_000, "content": ""}, "too long", marks=names_the_length),
        ("edit", {"path": "a", "old_text": "", "new_text": "b"}, "old_text"),
        ("edit", {"path": "a", "old_text": "a", "new_text": "b"}, "does not exist"),
        ("grep", {"pattern": "("}, "not a valid regular expression"),
        ("grep", {"pattern": "((a{999}){999}){999}"}, "too large"),
        ("grep", {"pattern": "a", "path": "absent"}, f"absent: {NO_SUCH_FILE}"),
        ("shell", {"command": " "}, "empty"),
        ("shell", {"command": "true", "timeout": "inf"}, "timeout"),
    ],
)
def test_a_bad_call_names_its_cause(project, tool, arguments, cause):
    result = project.call(tool, arguments)
    assert not result["success"]
    assert cause in result["text"]


def test_a_long_file_comes_in_parts(project, folder):
    (folder / "log").write_text(numbered(1, 50_000))
    footer = "\n[Showing lines 1-2000 of 50000. Use offset=2001 to continue.]"
    assert (
        project.done("read", path="log") == project.done("read", path="log", limit=9_999) == numbered(1, 2000) + footer
    )
    footer = "\n[Showing lines 7-8 of 50000. Use offset=9 to continue.]"
    assert project.done("read", path="log", offset=7, limit=2) == numbered(7, 8) + footer
    assert project.done("read", path="log", offset=48_001) == numbered(48_001, 50_000)
    assert "ends at line 50000" in project.failed("read", path="log", offset=10**30)


def test_the_policy_limits_bytes_and_a_longer_line_is_cut(server, folder):
    project = Project(server, folder, policy={"readMaxBytes": 15})
    (folder / "a").write_bytes((numbered(1, 3) + "é" * 2_000_000 + "\nend").encode())
    assert project.done("read", path="a") == "line 1\nline 2\n\n[Showing lines 1-2 of 5. Use offset=3 to continue.]"
    assert project.done("read", path="a", offset=4).splitlines() == [
        "é" * 7,
        "",
        "[Line 4 is cut at 15 bytes. Use grep or shell for the rest of it.]",
        "[Showing lines 4-4 of 5. Use offset=5 to continue.]",
    ]
    assert project.done("read", path="a", offset=5) == "end"


def test_a_bom_and_crlf_read_as_a_clean_file_does(project, folder):
    (folder / "a").write_bytes(b"\xef\xbb\xbfone\r\n\r\ntwo\r\n")
    assert project.done("read", path="a") == "one\n\ntwo\n"
    assert project.done("grep", pattern="^(one|two)$") == "a:1:one\na:3:two"


@posix_only("Windows has no FIFOs or /dev")
def test_what_is_not_text_is_named_and_never_waited_for(server, folder):
    project = Project(server, folder, sandbox="danger-full-access")
    (folder / "image").write_bytes(b"\x89PNG\0\0")
    (folder / "wide").write_text("text", "utf-16")
    (folder / "empty").touch()
    os.mkfifo(folder / "pipe")
    for path, cause in {"image": "binary", "wide": "UTF-16", "pipe": "pipe"}.items():
        assert cause in project.failed("read", path=path)
        assert cause in project.failed("grep", pattern="x", path=path)
        assert cause in project.failed("write", path=path, content="x")
    assert "device" in project.failed("read", path="/dev/zero")
    assert project.done("read", path="empty") == "[The file is empty.]"
    assert project.done("grep", pattern="PNG") == "No matches.\n[Not searched: not text (3).]"


def test_grep_filters_by_glob_and_case(project, folder):
    for name in ("a.py", "b.ts", "src/c.py", "src/deep/d.py", ".git/e.py", "node_modules/f.py"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("first\nNeedle\n")

    def files(**arguments):
        found = project.done("grep", pattern="needle", ignore_case=True, **arguments)
        return [line.removesuffix(":2:Needle") for line in found.splitlines()]

    assert files() == files(glob="*.{py,ts}") == ["a.py", "b.ts", "src/c.py", "src/deep/d.py"]
    assert files(glob="src/**/*.py") == files(glob="./src/*") == files(path="src") == ["src/c.py", "src/deep/d.py"]
    assert files(path=".git") == [".git/e.py"]
    assert project.done("grep", pattern="needle") == "No matches."


def test_grep_limits_matches_and_shows_the_match_in_a_long_line(project, folder):
    (folder / "a").write_text(numbered(1, 101) + "x" * 9_000 + "needle" + "y" * 9_000)
    *matches, note = project.done("grep", pattern="line").splitlines()
    assert matches == [f"a:{number}:line {number}" for number in range(1, 101)]
    assert "first 100 matches" in note
    assert project.done("grep", pattern="needle") == f"a:102:…{'x' * 125}needle{'y' * 369}…"


@needs_symlinks
def test_ls_sorts_marks_and_pages(project, folder):
    (folder / "B").mkdir()
    (folder / "a").touch()
    (folder / "c").symlink_to("B")
    assert project.done("ls") == "a\nB/\nc@"
    for number in range(501):
        (folder / "B" / f"{number:03}").touch()
    assert project.done("ls", path="B").endswith("499\n\n[Showing entries 1-500 of 501. Use offset=501 to continue.]")
    assert project.done("ls", path="B", offset=501) == "500"


@posix_only("names on Windows are UTF-16, not bytes")
def test_names_and_text_that_are_not_utf8_are_shown_with_stand_ins(project, folder):
    try:
        (folder / os.fsdecode(b"caf\xe9")).write_bytes(b"caf\xe9\n")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert project.done("ls") == "caf?"
    assert project.done("grep", pattern="caf") == "caf?:1:caf\ufffd"
