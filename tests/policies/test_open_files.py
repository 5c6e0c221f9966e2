"""Files that stay open in the context: tiers, eviction, permissions and branching."""

import pytest

from tests.support.chat import Chat, calls, sent, user
from tests.support.model import Reply
from tests.support.platforms import NO_SUCH_FILE
from tests.support.project import Project
from threadtree.server.tokens import ESTIMATE

TOOLS = ["open_files", "close_files", "grep_files"]


class Desk(Project):
    def __init__(self, server, folder, window=8_000, **settings):
        settings = {"policy": "letta", "approvalPolicy": "never"} | settings
        super().__init__(server, folder, contextWindow=window, **settings)
        self.chat = Chat(server, self.id)
        for name in "abcdefghijklmnop":
            self.put(name, f"text of {name}\n")

    def put(self, name, text):
        (self.folder / name).write_bytes(text.encode())

    def open(self, names, **more):
        return self.done("open_files", names=list(names), **more)

    def states(self):
        return [item for item in self.chat.items() if item.get("customType") == "threadtree/openFiles"]

    def context(self):
        return sent(self.chat.read())

    def in_view(self):
        context = self.context()
        return "".join(name for name in "abcdefghijklmnop" if f"text of {name}" in context)


@pytest.fixture
def desk(server, tmp_path):
    return Desk(server, tmp_path)


def test_the_tools_exist_only_under_a_policy_with_tiers(desk):
    def listed():
        return [tool["name"] for tool in desk.chat.call("tools/list", format="anthropic")["tools"]]

    assert set(TOOLS) <= set(listed())
    desk.chat.call("policy/set", policy={"fileTiers": []})
    assert not set(TOOLS) & set(listed())
    assert "no built-in tool" in desk.chat.refused("tools/call", tool="open_files").message


@pytest.mark.parametrize(
    ("window", "files", "chars"),
    [
        (8_000, 3, 5_000),
        (8_001, 5, 15_000),
        (32_000, 5, 15_000),
        (32_001, 10, 25_000),
        (128_000, 10, 25_000),
        (199_999, 10, 25_000),
        (200_000, 15, 40_000),
    ],
)
def test_the_window_decides_the_count_and_the_characters(server, tmp_path, window, files, chars):
    desk, names = Desk(server, tmp_path, window), "abcdefghijklmnop"
    assert f"At most {files} files" in desk.failed("open_files", names=list(names[: files + 1]))
    assert "Closed" not in desk.open(names[:files])
    assert desk.open(names[files]).endswith("least recently used first: a.")
    assert desk.in_view() == names[1 : files + 1]
    desk.put("fits", "x" * (chars - 1) + "é")
    desk.put("over", "y" * (chars - 1) + "éß")
    report = desk.open(["fits", "over"], close_all_others=True)
    assert "fits (lines 1-1 of 1)" in report
    assert "over (lines 1-1 of 1, the last in part" in report
    context = desk.context()
    assert "x" * (chars - 1) + "é" in context
    assert "y" * (chars - 1) + "é\\n" in context
    assert desk.in_view() == ""


@pytest.mark.parametrize("use", [("open_files", {"names": ["./a"]}), ("grep_files", {"pattern": "of a"})])
def test_using_a_file_saves_it_from_eviction_and_keeps_the_prefix(desk, use):
    desk.open("abc")
    before = desk.context()
    assert desk.call(*use)["success"]
    assert desk.context() == before
    assert desk.open("d").endswith(": b.")
    assert desk.in_view() == "acd"


def test_no_item_is_appended_when_nothing_changes(desk):
    assert desk.done("grep_files", pattern="of a") == "a:1:text of a"
    desk.open("ab")
    desk.open("b")
    desk.done("grep_files", pattern="of [bc]")
    assert f"absent: {NO_SUCH_FILE}" in desk.failed("open_files", names=["c", "absent"])
    assert "Not open: c" in desk.failed("close_files", names=["a", "c"])
    assert (len(desk.states()), desk.in_view()) == (1, "ab")


def test_offset_counts_lines_from_0(desk):
    desk.put("lines", "\ufeffzero\r\none\r\ntwo\r\nthree")
    assert desk.open(["lines"], offset=1, length=2) == "Opened lines (lines 2-3 of 4; use offset=3 to continue)."
    assert "continue)\\none\\ntwo\\n\\n" in desk.context()
    assert desk.open(["lines"], offset=3, length=10**30) == "Opened lines (lines 4-4 of 4)."
    assert "past its end" in desk.failed("open_files", names=["lines"], offset=4)


def test_open_files_together_stay_within_their_share_of_the_window(server, tmp_path):
    desk = Desk(server, tmp_path, 8_192)
    for name in "abcde":
        desk.put(name, "漢字 and words\n" * 2_000)
    desk.open("abcde")
    shown = desk.states()[-1]["data"]["shown"]
    assert shown.count("<open-file>") == 5
    assert 0.69 * 8_192 < ESTIMATE.count(shown) <= 0.7 * 8_192
    desk.put("f", "some words\n" * 100)
    assert desk.open("f").endswith(": a.")
    assert desk.open("a").endswith(": b, c, d, e, f.")
    assert ESTIMATE.count(desk.states()[-1]["data"]["shown"]) <= 0.7 * 8_192


def test_open_files_branch_with_the_thread(desk):
    desk.open("a")
    [fork_point] = desk.chat.add(user("Here."))
    desk.open("b")
    assert desk.done("close_files", names=["a"]) == "Closed: a."
    assert desk.in_view() == "b"
    desk.chat.call("navigate", itemId=fork_point)
    desk.open("c")
    assert desk.in_view() == "ac"


def test_a_file_outside_the_folder_needs_approval(server, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "notes").write_text("private words\n")
    desk = Desk(server, tmp_path / "project")
    assert "outside the working folder" in desk.failed("open_files", names=["a", "../notes"])
    assert "outside the working folder" in desk.failed("grep_files", pattern="private", path="..")
    assert not desk.states()
    desk = Desk(server, tmp_path / "project", approvalPolicy="on-request")
    question, result = desk.asked("accept", "open_files", names=["a", "../notes"])
    assert str((tmp_path / "notes").resolve()) in question["command"]
    assert result["success"]
    assert "private words" in desk.context()


def test_a_client_may_run_a_replys_calls_at_once_while_they_are_open(desk):
    made = [("open_files", {"names": [name]}, None) for name in "abc"]
    desk.chat.add(user("Open them."), *calls(*made))
    pending = [desk.send(tool, arguments) for tool, arguments, _ in made]
    results = [desk.server.result(each)["text"] for each in pending]
    desk.chat.add(*({"role": "tool", "tool_call_id": f"call_{n}", "content": text} for n, text in enumerate(results)))
    assert "Opened c" in sent(desk.chat.prepare())
    assert desk.in_view() == "abc"


@pytest.mark.parametrize("provider", ["openai-responses", "anthropic"])
def test_in_a_turn_a_replys_calls_take_effect_in_order(agent_server, model, tmp_path, provider):
    desk = Desk(agent_server(provider), tmp_path)
    made = [*(("open_files", {"names": [name]}) for name in "abcd"), ("close_files", {"names": ["c"]})]
    model.script(Reply(reasoning="Open them.", calls=made), Reply("Done."))
    results = [item["aggregatedOutput"] for item in desk.run_turn()]
    assert results[3].endswith(": a.")
    assert [name for name in "abcd" if f"text of {name}" in model.requests[-1].text] == ["b", "d"]
