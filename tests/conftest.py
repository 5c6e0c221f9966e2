"""Fixtures that run the real server, away from the network and from the user's own data."""

import collections
import contextlib
import functools
import os
from pathlib import Path

import hypothesis
import pytest

from tests.support.conformance import Conformance
from tests.support.model import MockModel
from tests.support.peer import Peer
from tests.support.platforms import hide_what_wine_lacks
from tests.support.profiles import PROFILES
from tests.support.stdio import StdioServer
from tests.support.websocket import WebSocketServer

ROOT = Path(__file__).parent.parent
TRANSPORTS = {"stdio": StdioServer, "ws": WebSocketServer}
PROTOCOL_SUITE = [ROOT / "tests" / "rpc", ROOT / "tests" / "threads"]

# No property test depends on chance, on an earlier run or on the machine's speed.
hypothesis.settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[hypothesis.HealthCheck.too_slow]
)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--store", choices=["sqlite", "postgres"], default="sqlite", help="where servers keep threads")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--store") == "postgres":
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("sqlite_only")])
        items[:] = [item for item in items if not item.get_closest_marker("sqlite_only")]


def pytest_configure(config):
    hide_what_wine_lacks()
    config.addinivalue_line(
        "markers", "sqlite_only: it is about the database's file, so --store=postgres leaves it out"
    )
    config.addinivalue_line("markers", "stdio_only: the shared `server` is not also tried over WebSocket")


def pytest_generate_tests(metafunc):
    test = metafunc.definition
    if "server" in metafunc.fixturenames and test.path.parent in PROTOCOL_SUITE:
        transports = ["stdio"] if test.get_closest_marker("stdio_only") else list(TRANSPORTS)
        metafunc.parametrize("server", transports, indirect=True, scope="function")


@pytest.fixture(scope="session", autouse=True)
def _isolated_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # A developer's own address or key would win over the mock's.
        own = ("_BASE_URL", "_API_KEY", "_AUTH_TOKEN")
        for name in [name for name in os.environ if name.startswith("THREADTREE_") or name.endswith(own)]:
            patch.delenv(name)
        patch.setenv("THREADTREE_OFFLINE", "1")
        # A thread with no folder of its own would copy this repository. `tests/checkpoints` turns them on.
        patch.setenv("THREADTREE_CHECKPOINTS", "0")
        # With no vocabulary a server counts by estimate: at once, and the same way from its first call on.
        patch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path_factory.mktemp("no-vocabulary")))
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data-home")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state-home")))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config-home")))
        # Each server would compile its code again, which takes longer than most tests do.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def vocabulary_dir():
    """A `TIKTOKEN_CACHE_DIR` that holds o200k_base."""
    folder = ROOT / ".cache" / "tiktoken"
    if not any(folder.glob("*")):
        pytest.skip("no tiktoken vocabulary: run `make vocabulary`")
    return folder


@pytest.fixture(scope="session")
def shared_data():
    """Real transcripts, which are kept outside the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real transcripts are not on this machine")
    return folder


@pytest.fixture(scope="session")
def postgres():
    """A PostgreSQL that all tests share. Never stop it: a test that does starts its own."""
    from tests.support.postgres import shared_postgres

    with contextlib.closing(shared_postgres()) as running:
        yield running


@pytest.fixture(scope="session")
def new_db(request, tmp_path_factory):
    """Gives the `--db` of a new, empty store, of the kind that `--store` names."""
    if request.config.getoption("--store") == "postgres":
        return request.getfixturevalue("postgres").new_database
    return lambda: tmp_path_factory.mktemp("server") / "threads.db"


@contextlib.contextmanager
def _spawner(request, tmp_path_factory):
    new_db = request.getfixturevalue("new_db")
    with contextlib.ExitStack() as servers:

        def spawn(
            db=None,
            *,
            args=(),
            env=None,
            cwd=None,
            vocabulary=False,
            initialize=True,
            capabilities=None,
            transport="stdio",
            **options,
        ):
            db = new_db() if db is None else db
            cache = {"TIKTOKEN_CACHE_DIR": str(request.getfixturevalue("vocabulary_dir"))} if vocabulary else {}
            environment = os.environ | cache | {name: str(value) for name, value in (env or {}).items()}
            arguments = [*(["--db", db] if db else []), *args]
            # Apart from the database, so that a test may search or lock the database's folder.
            stderr = tmp_path_factory.mktemp("stderr") / "stderr.txt"
            peer = Peer(
                lambda: TRANSPORTS[transport](arguments, environment, stderr, cwd, **options),
                db=db,
                initialize=initialize,
                capabilities=capabilities,
            )
            servers.callback(peer.kill)
            return peer

        spawn.on_exit = servers.callback
        yield spawn


@pytest.fixture
def spawn(request, tmp_path_factory):
    """Starts a server of the test's own and returns its `Peer`.

    `db` is a new store by default, and `db=False` passes no `--db`. `vocabulary=True` counts with real tiktoken.
    With `transport="ws"`, further keywords go to `WebSocketLink`, and `peer.another()` opens more connections.
    """
    with _spawner(request, tmp_path_factory) as start:
        yield start


@pytest.fixture(scope="module")
def module_spawn(request, tmp_path_factory):
    """`spawn`, for servers that the tests of a module or the examples of a property share."""
    with _spawner(request, tmp_path_factory) as start:
        yield start


@pytest.fixture(scope="session")
def _shared_server(request, tmp_path_factory):
    with _spawner(request, tmp_path_factory) as start:
        yield functools.cache(lambda transport: start(transport=transport))


@pytest.fixture(scope="session")
def server(request, _shared_server):
    """One server for all tests that need only threads of their own. Never kill or restart it."""
    return _shared_server(getattr(request, "param", "stdio"))


@pytest.fixture
def ws_server(_shared_server):
    """The shared WebSocket server. The connections that a test opens with `another` end with the test."""
    peer = _shared_server("ws")
    peer.take_notifications()
    yield peer
    peer.disconnect_others()


@pytest.fixture(autouse=True)
def _forget_earlier_notifications(request):
    if "server" in request.fixturenames:
        request.getfixturevalue("server").take_notifications()


@pytest.fixture
def checked_client_traffic(monkeypatch):
    """Checks all that the Python client exchanges over stdio against the schema. Gives a `Conformance` a connection."""
    from threadtree.client.stdio import StdioTransport

    connections = collections.defaultdict(Conformance)
    send, receive = StdioTransport.send, StdioTransport.receive

    async def checked_send(transport, message):
        connections[transport].sent(message)
        await send(transport, message)

    async def checked_receive(transport):
        message = await receive(transport)
        connections[transport].received(message)
        return message

    monkeypatch.setattr(StdioTransport, "send", checked_send)
    monkeypatch.setattr(StdioTransport, "receive", checked_receive)
    return connections.values()


@pytest.fixture(scope="session")
def mock_model():
    """The model itself, for fixtures that outlive a test. A test asks for `model`."""
    with contextlib.closing(MockModel()) as mock:
        yield mock


@pytest.fixture
def model(mock_model):
    """The strict model, with an empty script. See `tests.support.model`."""
    mock_model.reset()
    yield mock_model
    refusals = mock_model.take_refusals()
    mock_model.reset()
    assert not refusals, f"the model refused a request: {refusals}"


@pytest.fixture
def agent_model():
    """The model for the real Claude Code, Codex and Pi. See `tests.support.real_agents`."""
    from tests.support.real_agents import AgentEndpoint

    with contextlib.closing(MockModel(AgentEndpoint())) as mock:
        yield mock
        assert not mock.refusals, f"the model refused a request: {mock.refusals}"


@pytest.fixture(scope="session")
def mock_endpoints():
    """The mocks themselves, for fixtures that outlive a test. A test asks for `endpoints`."""
    with contextlib.ExitStack() as stack:
        yield {name: stack.enter_context(contextlib.closing(MockModel(each))) for name, each in PROFILES.items()}


@pytest.fixture
def endpoints(mock_endpoints):
    """A mock of each real endpoint, by name. It fails a test for a silent harm, and leaves refusals to the test."""
    for mock in mock_endpoints.values():
        mock.reset()
    yield mock_endpoints
    assert not [harm for mock in mock_endpoints.values() for harm in mock.silent_harms]


@pytest.fixture(scope="session")
def _agent_servers(request, tmp_path_factory, mock_model):
    with _spawner(request, tmp_path_factory) as start:
        yield functools.cache(lambda provider: start(args=mock_model.args(provider), env=mock_model.env))


@pytest.fixture
def agent_server(_agent_servers, model):
    """Gives the shared server whose model is the mock, for a provider. Never kill or restart it, or leave it a turn."""

    @functools.cache
    def server_for(provider="openai-responses"):
        peer = _agent_servers(provider)
        peer.take_notifications()
        peer.requests.clear()
        return peer

    return server_for
