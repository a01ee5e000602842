"""The guards, round an application that only echoes. Every server here listens on loopback."""

import base64
from contextlib import contextmanager

import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.web.access import Access, Address
from agent_todo_daemon.web.server import WebServer
from tests.support.forum import in_a_thread, send

LOOPBACK = Address("127.0.0.1", 0)


async def echo(request):
    return Response(await request.body(), headers={"Cache-Control": "no-store"})


@contextmanager
def guarded(**access):
    app = Starlette(routes=[Route("/", echo, methods=["GET", "POST", "DELETE"])])
    with in_a_thread(WebServer(app, Access(LOOPBACK, **access), "test")) as server:
        yield lambda method, headers=None, body=None: send(server.url, method, "/", body, headers)


def basic(login):
    return f"Basic {base64.b64encode(login.encode()).decode()}"


def test_a_foreign_host_is_refused():
    token = {"Authorization": "Bearer s3cret"}
    with guarded(hosts=("Forum.Example",), token="s3cret") as ask:
        for host in ("localhost", "LOCALHOST:1", "127.0.0.1:1", "[::1]:1", "forum.example:443"):
            assert ask("GET", token | {"Host": host}).status == 200, host
        for host in ("other.example", "localhost.example", "127.0.0.1.example", "x@localhost", ""):
            assert ask("GET", {"Host": host}).error == (403, "host not allowed"), host


def test_beyond_loopback_any_host_passes_unless_some_are_named():
    everywhere = Address.parse("0.0.0.0:1")
    assert Access(everywhere, "token").allows_host("desk.example:1")
    assert not Access(everywhere, "token", ("forum.example",)).allows_host("desk.example:1")


def test_a_cross_site_post_is_refused():
    ours = [{}, {"Origin": "http://localhost:1"}, {"Sec-Fetch-Site": "same-origin"}]
    foreign = [
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:2"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ]
    with guarded() as ask:
        for headers in ours + foreign:
            statuses = [
                ask(m, headers | {"Host": "localhost:1"}).status for m in ("GET", "POST", "DELETE")
            ]
            assert statuses == ([200] * 3 if headers in ours else [200, 403, 403]), headers


def test_the_token_is_taken_as_bearer_or_as_basic():
    with guarded(token="s3cret") as ask:
        for right in (
            "Bearer s3cret",
            "bearer s3cret",
            *map(basic, ["a:s3cret", ":s3cret", "s3cret:"]),
        ):
            assert ask("GET", {"Authorization": right}).status == 200, right
        for wrong in (
            "",
            "Bearer",
            "Bearer s3cre",
            "Bearer \xff",
            "Basic \xff=",
            "Other s3cret",
            basic("s3cret:x"),
        ):
            assert ask("GET", {"Authorization": wrong}).status == 401, wrong
        assert ask("GET").headers["WWW-Authenticate"] == 'Basic realm="test"'


def test_a_body_is_limited_whether_or_not_its_length_is_stated():
    with guarded(body_limit=10) as ask:
        assert ask("POST", body=iter([b"01234", b"56789"])).text == "0123456789"
        for body in (b"x" * 11, iter([b"x" * 6, b"x" * 5])):
            assert ask("POST", body=body).error == (413, "request body is larger than 10 bytes")
        assert ask("POST", {"Content-Length": str(10**12)}).status == 413


def test_every_answer_has_the_security_headers():
    with guarded() as ask:
        allowed, refused = ask("GET"), ask("GET", {"Host": "other.example"})
    for answer in (allowed, refused):
        assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
    assert allowed.headers.get_all("Cache-Control") == ["no-store"]


@pytest.mark.parametrize("text", ["127.0.0.1:8080", "127.9.9.9:0", "localhost:1", "[::1]:65535"])
def test_loopback_needs_no_token(text):
    assert str(Access(Address.parse(text)).listen) == text


@pytest.mark.parametrize("text", ["0.0.0.0:1", "[::]:1", "192.0.2.1:1", "desk:1", "0:1"])
def test_any_other_address_needs_a_token(text):
    with pytest.raises(Refused, match="no token"):
        Access(Address.parse(text))
    assert "s3cret" not in repr(Access(Address.parse(text), "s3cret"))


@pytest.mark.parametrize("text", ["", "8080", ":8080", "localhost", "::1:80", "a:65536", "a:-1"])
def test_an_address_has_a_host_and_a_port(text):
    with pytest.raises(Refused, match="HOST:PORT"):
        Address.parse(text)


@pytest.mark.parametrize("access", [{"token": "two words"}, {"hosts": ("http://forum.example",)}])
def test_a_token_or_a_host_that_could_never_match_is_refused(access):
    with pytest.raises(Refused):
        Access(LOOPBACK, **access)
