"""With no token, only the server's own user gets in. Every server here is the test's own."""

import os
import pwd
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from agent_todo_daemon.web import peers
from agent_todo_daemon.web.access import Access, Address
from agent_todo_daemon.web.server import WebServer
from tests.support.forum import Forum, in_a_thread, send
from tests.support.programs import require_program

CURL = shutil.which("curl")
LSOF = shutil.which("lsof", path="/usr/sbin:/usr/bin")

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")


@pytest.fixture(params=["kernel", "lsof"])
def check(request, monkeypatch):
    """Each way of asking. It is also the only one that a server of this test finds working."""
    if request.param == "lsof":
        require_program(LSOF, "lsof")
        monkeypatch.setattr(peers, "ask_the_kernel", lambda *_: False)
        return peers.ask_lsof
    if sys.platform != "linux":
        pytest.skip("only Linux has this table")
    monkeypatch.setattr(peers, "ask_lsof", lambda *_: False)
    return peers.ask_the_kernel


@contextmanager
def serving(host="127.0.0.1", **access):
    app = Starlette(routes=[Route("/{path:path}", lambda _: Response("inside"))])
    access = Access(Address(host, 0), token_name="web.token", **access)
    with in_a_thread(WebServer(app, access, "test", monitoring=["/healthz"])) as server:
        yield server.url


def curl(url, *flags, user=None):
    require_program(CURL, "curl")
    command = [CURL, "-qsg", "--noproxy", "*", "-w", " %{http_code}", *flags, url]
    uid = pwd.getpwnam(user).pw_uid if user else None
    return subprocess.run(command, user=uid, cwd="/", capture_output=True, text=True).stdout


@needs_root
@pytest.mark.parametrize(
    ("listen", "dial"),
    [("127.0.0.1", "127.0.0.1"), ("127.0.0.1", "[::ffff:127.0.0.1]"), ("::1", "[::1]")],
)
def test_the_owner_gets_in_and_another_user_does_not(check, listen, dial):
    with serving(listen) as own_url:
        url, host = f"http://{dial}:{own_url.rpartition(':')[2]}", ("-H", "Host: localhost")
        assert curl(url, *host) == "inside 200"
        refusal = curl(url, *host, user="nobody")
        assert refusal.endswith(" 403")
        assert "only the user who runs this server" in refusal
        assert "Put a secret into web.token" in refusal
        assert curl(f"{url}/healthz", *host, user="nobody") == "inside 200"


@needs_root
def test_with_a_token_every_user_needs_it_and_any_user_may_have_it():
    with serving(token="s3cret") as url:
        for user in (None, "nobody"):
            assert curl(url, user=user).endswith(" 401")
            assert curl(f"{url}/healthz", user=user).endswith(" 401")
            assert curl(url, "-u", ":s3cret", user=user) == "inside 200"


@needs_root
def test_another_user_can_neither_read_nor_write_the_forum(tmp_path):
    with Forum(tmp_path / "forum.db") as forum:
        member = ("-d", '{"name": "ann", "workspace": "w"}')
        assert curl(f"{forum.url}/api/members/register", *member, user="nobody").endswith(" 403")
        page = curl(forum.url, "-H", "Accept: text/html", user="nobody")
        assert page.startswith("<!doctype html>")
        assert page.endswith(" 403")
        assert curl(f"{forum.url}/health", user="nobody").endswith(" 200")
        assert forum.client().members() == []


def test_a_closed_connection_is_nobodys(check):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = socket.create_connection(listener.getsockname())
        ends = client.getsockname(), client.getpeername()
        accepted, _ = listener.accept()
        client.shutdown(socket.SHUT_WR)
        assert check(*ends)
        client.close()
        assert not check(*ends)
        accepted.close()
        assert not check(*ends)


def test_a_listener_on_the_clients_port_is_not_the_client(check):
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        assert not check(one.getsockname(), two.getsockname())


@pytest.mark.parametrize(
    "header",
    [
        {"X-Forwarded-For": "127.0.0.1"},
        {"X-Forwarded-Proto": "https"},
        {"Forwarded": "for=127.0.0.1"},
        {"X-Real-IP": "127.0.0.1"},
        {"Via": "1.1 proxy"},
        {"Host": "board.example"},
    ],
)
def test_the_owners_proxy_needs_a_token(header):
    with serving(hosts=("board.example",)) as url:
        status, text = send(url, "GET", "/", headers=header).error
        assert (status, "through a proxy" in text, "web.token" in text) == (403, True, True)
        assert send(url, "GET", "/healthz", headers=header).status == 200
    with serving(hosts=("board.example",), token="s3cret") as url:
        token = {"Authorization": "Bearer s3cret"}
        assert send(url, "GET", "/", headers=header | token).status == 200


def test_where_the_owner_cannot_be_told_nobody_gets_in(monkeypatch, caplog):
    def unsupported(*_):
        raise OSError("not on this system")

    monkeypatch.setattr(peers, "ask_the_kernel", unsupported)
    monkeypatch.setattr(peers, "ask_lsof", unsupported)
    with serving() as url:
        status, text = send(url, "GET", "/").error
        assert (status, "Put a secret into web.token" in text) == (403, True)
        assert send(url, "GET", "/healthz").status == 200
    assert "until web.token is set" in caplog.text


def test_a_connection_is_looked_up_once(monkeypatch):
    asked = []
    monkeypatch.setattr(peers, "ask_the_kernel", lambda *ends: not asked.append(ends))
    with serving() as url:
        asked.clear()
        assert curl(url, url, url) == "inside 200" * 3
        assert len(asked) == 1
        curl(url)
        assert len(asked) == 2
