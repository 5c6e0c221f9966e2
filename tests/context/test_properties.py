"""What `prepare` promises for any history."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.context.chat import Chat, calls, reply, user
from tests.context.texts import TEXTS
from tests.support.strict_requests import FORMATS

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,aGVsbG8="}}
texts = st.builds(
    lambda kind, chars: (TEXTS[kind] * (chars // len(TEXTS[kind]) + 1))[:chars],
    st.sampled_from(sorted(TEXTS)),
    st.sampled_from([10, 0, 300, 2_000, 6_000, 40_000]),
)
tool_calls = st.tuples(st.sampled_from(["read", "edit"]), st.fixed_dictionaries({"path": texts}), texts)
steps = st.one_of(
    texts.map(lambda text: [user(text)]),
    texts.map(lambda text: [reply(text), user("go on")]),
    st.integers(1, 4).map(lambda count: [user([IMAGE] * count)]),
    st.builds(lambda made, text: calls(*made, text=text), st.lists(tool_calls, min_size=1, max_size=4), texts),
)


@settings(max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(
    history=st.lists(st.lists(steps, min_size=1, max_size=3), min_size=2, max_size=6),
    window=st.integers(4_000, 12_000) | st.integers(4_000, 200_000),
    output=st.sampled_from([0, 500, 2_500]),
    format=st.sampled_from(FORMATS),
)
def test_prepare_fits_is_valid_and_only_adds(server, history, window, output, format):
    chat = Chat(server, contextWindow=window, baseInstructions="Be brief.")
    chat.edit("pin", *chat.add(user("The pinned task.")))
    previous = []
    for batch in history:
        chat.add(*(message for step in batch for message in step))
        before = chat.items()
        decisions = chat.prepare(format, maxOutputTokens=output)["itemIds"]
        after = chat.items()
        assert after[: len(before)] == before
        assert [item["id"] for item in after[len(before) :]] == decisions
        contexts = {each: chat.prepare(each, maxOutputTokens=output) for each in FORMATS}
        for context in contexts.values():
            assert context["itemIds"] == []
            assert context["tokens"] <= window - output
        messages = contexts["openai-chat"]["request"]["messages"]
        assert messages.count(user("The pinned task.")) == 1
        assert decisions or messages[: len(previous)] == previous
        previous = messages
    server.notifications.clear()
