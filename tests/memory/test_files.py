"""Attached files: parsing, replacing, and the tools that reach them."""

import base64

import pytest

from tests.memory.mind import Mind
from tests.support.chat import user
from tests.support.pdf_files import pdf_of
from tests.support.platforms import NO_SUCH_FILE
from tests.support.stored import stored_bytes
from tests.support.topics import topics_endpoint
from threadtree.protocol import limits

FILLER = "Nothing of note is on this line.\n" * 300


@pytest.mark.parametrize(
    ("name", "raw", "encoding", "text"),
    [
        ("a.md", "\ufeffcafé\r\n\r\ntwo\rthree".encode(), None, "café\n\ntwo\nthree"),
        ("a.csv", "café\r\n".encode("utf-16"), "utf-16", "café\n"),
        (
            "a.HTML",
            b"<style>p{}</style><h1>A &amp;\r\n <b>B</b></h1><script>x<y</script>"
            b"<tr><td>1<td>2</tr><pre> a\n  b</pre>c",
            None,
            "A & B\n1\t2\n a\n  b\nc\n",
        ),
    ],
)
def test_a_file_is_kept_as_clean_text(mind, name, raw, encoding, text):
    (mind.folder / name).write_bytes(raw)
    assert mind.text_of(mind.chat.call("files/attach", path=name, encoding=encoding)) == text


def test_a_pdf_is_read_by_pages(mind):
    content = base64.b64encode(pdf_of("Valves.", "", "Pumps.")).decode()
    attached = mind.chat.call("files/attach", name="a.pdf", contentBase64=content)
    assert mind.text_of(attached) == "[Page 1]\nValves.\n\n[Page 3]\nPumps.\n"
    assert "1 of the 3 pages" in attached["warnings"][0]
    assert "cannot be read as a PDF" in mind.chat.refused("files/attach", name="b.pdf", content="%PDF-1.4").message


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"name": "a.png", "contentBase64": "iVBORw0KGgo="}, "a.png is not utf-8 text"),
        ({"name": "a.zip", "content": "PK\0"}, "only text, HTML and PDF"),
        ({"name": "a", "contentBase64": "?"}, "not base64"),
        ({"name": "a", "contentBase64": "YQ==", "encoding": "runes"}, "runes"),
        ({"name": "a", "contentBase64": "KzJBQS0=", "encoding": "utf-7"}, "surrogates not allowed"),
        ({"name": "a.html", "content": f"&#{'9' * 5_000};"}, "a.html cannot be read as HTML"),
        ({"name": "a", "content": " \n"}, "a has no text"),
        ({"name": "../a", "content": "x"}, "without folders"),
        ({"content": "x"}, "needs a name"),
        ({"path": "a", "content": "x"}, "exactly one"),
        ({"path": "absent"}, NO_SUCH_FILE),
        ({"path": ".", "name": "a"}, "not a regular file"),
    ],
)
def test_what_cannot_be_attached_is_refused_with_the_cause(mind, params, cause):
    assert cause in mind.chat.refused("files/attach", **params).message
    assert mind.names() == []


@pytest.mark.parametrize(("size", "cause"), [(limits.ATTACHED_BYTES, "MiB"), (limits.ATTACHED_CHARS, "characters")])
def test_size_limits(mind, size, cause):
    (mind.folder / "big").write_bytes(b"x" * (size + 1))
    assert cause in mind.chat.refused("files/attach", path="big").message


def test_a_retry_needs_the_file_no_more(mind):
    (mind.folder / "a").write_text("words")
    first = mind.chat.call("files/attach", path="a", requestKey=mind.id)
    (mind.folder / "a").unlink()
    assert mind.chat.call("files/attach", path="a", requestKey=mind.id) == first
    assert "expected revision" in mind.chat.refused("files/remove", name="a", expectedRevision=0).message


def test_the_file_tools_reach_it_by_name(mind):
    mind.attach("guide", "zero\none valve\ntwo\n")
    (mind.folder / "disk").write_text("a valve on disk\n")
    assert ("guide (3 lines)" in mind.context(), "valve" in mind.context()) == (True, False)
    assert mind.done("grep_files", pattern="valve") == "guide:2:one valve\ndisk:1:a valve on disk"
    assert mind.done("grep_files", pattern="valve", path="guide") == "guide:2:one valve"
    assert "lines 2-2 of 3" in mind.done("open_files", names=["guide"], offset=1, length=1)
    assert "continue)\\none valve\\n\\n" in mind.context()
    assert "past its end" in mind.failed("open_files", names=["guide"], offset=3)
    assert mind.done("close_files", names=["guide"]) == "Closed: guide."


def test_a_search_gives_several_passages_of_a_file_and_opens_it_at_the_best(mind):
    for name in "abc":
        mind.attach(name, f"text of {name}\n")
    mind.done("open_files", names=list("abc"))
    mind.attach("guide", f"{FILLER}A valve leaks.\n{FILLER}The relief valve opens clockwise.\n{FILLER}")
    report = mind.done("semantic_search_files", query="relief valve")
    assert report.index("opens clockwise") < report.index("A valve leaks")
    assert "least recently used first: a." in report
    assert "words alone" in report
    assert ("opens clockwise" in mind.context(), "A valve leaks" in mind.context()) == (True, False)
    assert "A valve leaks" not in mind.done("semantic_search_files", query="relief valve", limit=1)
    assert "limit" in mind.failed("semantic_search_files", query="valve", limit=51)


@pytest.fixture(scope="module")
def own_server(module_spawn):
    """It has embeddings."""
    with topics_endpoint() as (options, _):
        yield module_spawn(**options)


def test_with_embeddings_a_passage_is_found_without_a_shared_word(own_server, tmp_path):
    mind = Mind(own_server, tmp_path)
    mind.attach("guide", "A hound was here once.\n")
    mind.attach("guide", f"{FILLER}The hound sleeps.\n{FILLER}")
    report = mind.done("semantic_search_files", query="puppy", limit=1)
    assert ("hound sleeps" in report, "words alone" in report) == (True, False)
    assert "hound sleeps" in mind.context()


def test_a_hit_deep_in_one_long_line_is_in_view(mind):
    mind.attach("flat", "word " * 5_000 + "clockwise " + "word " * 5_000)
    assert "without its start" in mind.done("semantic_search_files", query="clockwise")
    assert "clockwise" in mind.context()


def test_a_replaced_or_removed_file_is_gone_from_this_branch_only(mind):
    mind.attach("guide", "valve valve old\n")
    mind.attach("other", "The valve is elsewhere too.\n")
    mind.done("open_files", names=["guide"])
    [before] = mind.chat.add(user("Here."))
    assert mind.attach("guide", "The valve is new, and so is much else.\n")["replaced"]
    assert "valve old" not in mind.context() + mind.done("semantic_search_files", query="valve")
    assert "is new" in mind.context()
    mind.chat.call("files/remove", name="guide")
    assert mind.done("semantic_search_files", query="valve", limit=1).startswith("other, from line 1")
    assert "guide" not in mind.context() + mind.done("grep_files", pattern="valve")
    assert "no file named" in mind.chat.refused("files/remove", name="guide").message
    mind.chat.call("navigate", itemId=before)
    assert mind.names() == ["guide", "other"]
    assert "valve old" in mind.done("semantic_search_files", query="valve")


def test_a_delete_erases_all_of_it_from_the_disk(own_server, tmp_path):
    mind = Mind(own_server, tmp_path)
    mind.attach("guide", "zebrafile\n")
    mind.done("semantic_search_files", query="zebrafile")
    mind.done("memory_append", label="human", content="zebrablock")
    mind.done("archival_memory_insert", content="zebranote")

    assert b"zebrafile" in stored_bytes(own_server.db)
    mind.chat.call("delete")
    assert b"zebra" not in stored_bytes(own_server.db)
