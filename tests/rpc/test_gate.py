"""Who may connect over WebSocket, the health checks, and where the server refuses to listen."""

import base64
import warnings
from urllib.parse import urlsplit

import anyio
import pytest
from websockets import InvalidStatus

from tests.support.platforms import WINDOWS
from tests.support.stdio import ServerGone
from tests.support.websocket import status_of_get
from threadtree.server import config
from threadtree.server.errors import Refusal

TOKEN = "s3cret/t0ken+with=signs?>"
AS_SUBPROTOCOL = "threadtree.bearer." + base64.urlsafe_b64encode(TOKEN.encode()).decode().rstrip("=")
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def guarded(module_spawn, tmp_path_factory):
    file = tmp_path_factory.mktemp("token") / "token.txt"
    file.write_bytes(b"\xef\xbb\xbf" + TOKEN.encode() + b"\r\n\r\n")
    args = ["--token-file", file, "--allow-origin", "https://App.example/", "--allow-origin", "http://localhost:5173"]
    return module_spawn(transport="ws", args=args, additional_headers=BEARER)


def status_of_connecting(peer, **options):
    try:
        other = peer.another(**options)
    except InvalidStatus as refused:
        return refused.response.status_code
    other.close()
    return 101


@pytest.mark.parametrize(
    ("path", "status"), [("/healthz", 200), ("/readyz", 200), ("/readyz?from=probe", 200), ("/", 401)]
)
def test_only_the_health_checks_need_no_token(guarded, path, status):
    assert status_of_get(guarded, path) == status
    assert status_of_get(guarded, path, Origin="https://foreign.example") == 403


@pytest.mark.reported("openclaw-10930")
@pytest.mark.parametrize(
    ("authorization", "status"),
    [
        (f"Bearer {TOKEN}", 101),
        (f"bearer  {TOKEN}", 101),
        (None, 401),
        ("Bearer", 401),
        (TOKEN, 401),
        (f"Bearer {TOKEN[:-1]}", 401),
        (f"Bearer {TOKEN}x", 401),
        (f"Basic {TOKEN}", 401),
    ],
)
def test_the_token_in_a_header(guarded, authorization, status):
    headers = {"Authorization": authorization} if authorization else {}
    assert status_of_connecting(guarded, additional_headers=headers) == status


def test_a_browser_offers_the_token_as_a_subprotocol_and_it_is_not_echoed(guarded):
    page = guarded.another(origin="https://app.example", subprotocols=[AS_SUBPROTOCOL, "threadtree"])
    assert page.transport.socket.subprotocol == "threadtree"
    assert status_of_connecting(guarded, subprotocols=["threadtree", AS_SUBPROTOCOL[:-1]]) == 401
    assert status_of_connecting(guarded, subprotocols=["threadtree"]) == 401


@pytest.mark.reported("openclaw-10930")
@pytest.mark.parametrize(
    ("origin", "status"),
    [
        (None, 101),
        ("https://app.example", 101),
        ("http://localhost:5173", 101),
        ("https://foreign.example", 403),
        ("https://app.example.foreign.example", 403),
        ("http://app.example", 403),
        ("http://localhost:5174", 403),
        ("null", 403),
    ],
)
def test_the_token_does_not_excuse_a_foreign_origin(guarded, origin, status):
    assert status_of_connecting(guarded, origin=origin, additional_headers=BEARER) == status


def test_without_a_token_only_programs_and_our_own_origin_connect(ws_server):
    own = ws_server.transport.url.replace("ws:", "http:")
    origins = (None, own, "https://foreign.example")
    assert [status_of_connecting(ws_server, origin=origin) for origin in origins] == [101, 101, 403]


def test_a_bad_database_is_logged_and_not_ready_but_a_token_is_never_logged(spawn, tmp_path):
    (db := tmp_path / "threads.db").write_bytes(b"not a database" * 100)
    peer = spawn(db, transport="ws", env={"THREADTREE_TOKEN": TOKEN}, additional_headers=BEARER)
    assert status_of_connecting(peer, additional_headers={"Authorization": f"Bearer {TOKEN}x"}) == 401
    assert status_of_connecting(peer, subprotocols=[AS_SUBPROTOCOL, "threadtree"]) == 101
    assert status_of_connecting(peer, origin="https://foreign.example", additional_headers=BEARER) == 403
    assert status_of_get(peer, "/", **BEARER) == 426
    assert (status_of_get(peer, "/healthz"), status_of_get(peer, "/readyz")) == (200, 503)
    assert peer.close() == 0 or WINDOWS  # There it is killed.
    assert str(db) in peer.stderr
    assert TOKEN not in peer.stderr
    assert AS_SUBPROTOCOL not in peer.stderr


@pytest.fixture
def refusal_of(monkeypatch, tmp_path):
    """Runs the server in this process, where it cannot bind even if the guard under test is broken."""
    # jsonrpcserver uses a deprecated call as it is imported.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        from threadtree.server.app import serving
        from threadtree.server.rpc.websocket import listener
    monkeypatch.setattr(listener, "serve", lambda *_, **__: pytest.fail("the server tried to listen"))

    def run(**flags):
        with pytest.raises(Refusal) as refused:
            anyio.run(serving.serve, config.load({"db": tmp_path / "threads.db", **flags}))
        return refused.value.message

    return run


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("ws://0.0.0.0:0", "without a token"),
        ("ws://[::]:0", "without a token"),
        ("ws://localhost.invalid:0", "without a token"),
        ("wss://127.0.0.1:0", "reverse proxy"),
        ("127.0.0.1:0", "ws://HOST:PORT"),
        ("ws://127.0.0.1:port", "not a valid address"),
    ],
)
def test_an_address_is_refused_before_binding(refusal_of, address, cause):
    assert cause in refusal_of(listen=address)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "cannot read"), (b"\r\n", "not empty"), (b"s3cret words", "one word"), (b"\xff\xfes3cret", "not UTF-8")],
)
def test_a_bad_token_file_is_named_and_not_quoted(refusal_of, tmp_path, content, cause):
    if content:
        (tmp_path / "token.txt").write_bytes(content)
    message = refusal_of(listen="ws://127.0.0.1:0", token_file=tmp_path / "token.txt")
    assert cause in message
    assert "s3cret" not in message


def test_a_port_in_use_is_named(spawn, ws_server):
    url = ws_server.transport.url
    with pytest.raises(ServerGone, match=f"cannot listen on {urlsplit(url).netloc}") as failed:
        spawn(transport="ws", args=["--listen", url])
    assert "Traceback" not in str(failed.value)
