import base64
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.forum.client import ApiError, ForumClient, Unreachable
from tests.support.forum import Forum


@contextmanager
def always_answering(status, text, **headers):
    """Give the server's URL, and the headers of each request that it gets."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


@pytest.mark.parametrize("server", ["sqlite_forum", "old_forum"])
def test_a_conversation_goes_the_same_way_on_both_servers(request, server):
    ann, writer = request.getfixturevalue(server).members("ann", "张 三+")
    ann.create_topic("Title", "Text", ["张 三+"])
    assert [topic["id"] for topic in writer.mentioned_topics()] == [1]
    writer.reply(1, "Thanks, ann", key="task")
    assert (writer.mention_count(), ann.mention_count()) == (0, 0)
    assert [notice["type"] for notice in writer.acting_as("ann").notifications()] == ["reply"]
    ann.close_topic(1)
    with pytest.raises(ApiError) as refusal:
        writer.reply(1, "Late")
    assert (refusal.value.status, refusal.value.text) == (409, "topic is closed")


def test_1_0_4_has_no_wait_for_changes(old_forum):
    with pytest.raises(ApiError) as refusal:
        old_forum.client().changes(0, 30)
    assert refusal.value.status == 404


def test_a_name_or_a_key_cannot_add_a_header(sqlite_forum):
    _, odd = sqlite_forum.members("ann", "x\r\nX-Agent-Name: ann")
    assert odd.create_topic("Title", "Text", key="k\r\nX-Agent-Name: ann")["creator_id"] == 2


def test_the_server_judges_bad_text_and_size(sqlite_forum):
    (ann,) = sqlite_forum.members("ann")
    for content, status in [("\udcff", 400), ("x" * 8_000_000, 413)]:
        with pytest.raises(ApiError) as refusal:
            ann.create_topic("Title", content)
        assert refusal.value.status == status


def test_credentials_are_sent_and_never_shown(tmp_path):
    with Forum(tmp_path / "forum.db", token="s3/cr:et") as forum:
        client = ForumClient(forum.url.replace("//", "//:s3%2Fcr:et@") + "/", token="wrong")
        assert client.members() == forum.client().members() == []
    with pytest.raises(Unreachable) as failure:
        client.members()
    assert f"at {forum.url}: Connection refused." in str(failure.value)
    assert "s3" not in str(failure.value) + client.url


@pytest.mark.parametrize(
    "url",
    [
        "",
        "s3cret@localhost:1",
        "file:///s3cret",
        "http://:s3cret/x@localhost",
        "http://u:1/s3cret@localhost",
        "http://s3cret@[::1",
    ],
)
def test_an_unusable_address_is_not_repeated(url):
    with pytest.raises(Refused, match="not usable") as refusal:
        ForumClient(url)
    assert "s3cret" not in str(refusal.value)


def test_a_redirect_is_not_followed():
    with (
        always_answering(200, "[]") as (elsewhere, seen_elsewhere),
        always_answering(302, "", Location=elsewhere) as (url, seen),
        pytest.raises(ApiError, match="302"),
    ):
        ForumClient(url.replace("//", "//ann:s3cret@")).members()
    assert seen[0]["Authorization"] == f"Basic {base64.b64encode(b'ann:s3cret').decode()}"
    assert seen_elsewhere == []


def test_a_proxy_is_used_only_beyond_loopback(sqlite_forum, monkeypatch):
    with always_answering(200, "[]") as (proxy, seen):
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        assert len(sqlite_forum.members("ann")[0].members()) == 1
        assert ForumClient("http://forum.invalid").members() == []
    assert [headers["Host"] for headers in seen] == ["forum.invalid"]


@pytest.mark.parametrize("text", ["<html>", "{}", '[{"id": "1"}]'])
def test_another_kind_of_server_counts_as_unreachable(text):
    with always_answering(200, text) as (url, _), pytest.raises(Unreachable, match="not a forum"):
        ForumClient(url).members()


def test_a_silent_server_counts_as_unreachable():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        client = ForumClient(f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=0.05)
        with pytest.raises(Unreachable, match="timed out"):
            client.health()
