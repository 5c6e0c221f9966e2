"""An input is a token's header and claims, a line each. Signed, it admits only as the docs say; unsigned, never."""

import base64
import hmac
import time
from fractions import Fraction

from tests.system.fuzz.mutation import lines_of, records_of
from threadtree.server.rpc.websocket.gate import Gate, Unauthorized, digest_of
from threadtree.server.signed_tokens import SignedTokens

_SECRET = b"the fuzzer's own secret, of 32 bytes or more"
_GATE = Gate("127.0.0.1", 0, (), digest_of(b"operator"), SignedTokens(_SECRET, "shop", "threadtree", 30))


def run(data):
    header, claims, *_ = *data.split(b"\n"), b""
    signed = b"%b.%b" % (_encoded(header), _encoded(claims))
    good, forged = (b"%b.%b" % (signed, _encoded(hmac.digest(key, signed, "sha256"))) for key in (_SECRET, b"other"))
    for wrong in (forged, signed + b".", signed, data):
        assert _admission(wrong) is None, "a token with no good signature was admitted"
    if (admission := _admission(good)) is None:
        assert data not in seeds(), "a good token was refused"
        return
    (header,), (claims,), grant = records_of(header), records_of(claims), admission.grant
    audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    assert (header["alg"], claims["iss"]) == ("HS256", "shop") and "threadtree" in audiences
    assert claims.get("nbf", 0) - 31 < time.time() < admission.expires_at <= Fraction(claims["exp"]) + 30
    assert (grant.owner, grant.tools) == (claims["sub"], set(claims.get("tools") or ()))
    assert grant.owner and (grant.folder is None or grant.folder.is_absolute())


def _admission(token):
    in_header = _admit([f"Bearer {token.decode(errors='surrogateescape')}"], [])
    assert _admit([], [f"threadtree.bearer.{_encoded(token).decode()}"]) == in_header, "a browser is treated otherwise"
    return in_header


def _admit(authorizations, subprotocols):
    try:
        return _GATE.admit(authorizations, subprotocols)
    except Unauthorized as refusal:
        assert _SECRET not in str(refusal).encode()
        return None


def _encoded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=")


def seeds():
    header, claims = {"alg": "HS256"}, {"sub": "alice", "exp": 2**33, "iss": "shop", "aud": "threadtree"}
    more = {"nbf": 1, "iat": 1, "jti": "a", "tools": ["read"], "folder": "/work", "aud": ["other", "threadtree"]}
    return [lines_of([header, claims]), lines_of([header | {"typ": "JWT", "kid": "a", "b64": True}, claims | more])]
