"""Forums on loopback, and the ways in which a test talks to them.

Import the fixtures that a folder needs into its conftest.py. `forum` needs `database_location`
and `postgres` beside it, and runs each test on both databases; `sqlite_forum` needs nothing.
"""

import contextlib
import http.client
import json
import os
import subprocess
import threading
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest

from agent_todo_daemon.cli.forum.main import main
from agent_todo_daemon.forum.client import ForumClient
from agent_todo_daemon.forum.storage.database import Database
from agent_todo_daemon.web.access import Access, Address
from agent_todo_daemon.web.forum.app import forum_server
from tests.forum.stand_in import OldForumStandIn
from tests.support.home import SCRIPTS, in_this_process, wait_for

FORUM_VARIABLES = (
    "FORUM_URL",
    "FORUM_TOKEN",
    "FORUM_DATABASE",
    "FORUM_AGENT_NAME",
    "FORUM_AGENT_WORKSPACE",
    "AGENT_NAME",
)


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def error(self):
        return self.status, self.json["error"]


def send(url, method, path, body=None, headers=None):
    """One raw request. A dict or a list is sent as JSON, with no Content-Type."""
    with contextlib.closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)) as server:
        data = json.dumps(body) if isinstance(body, dict | list) else body
        server.request(method, path, data, headers or {})
        response = server.getresponse()
        return Answer(response.status, response.headers, response.read().decode())


def agent_forum(*arguments, status=0):
    return in_this_process(main, arguments, status)


@contextlib.contextmanager
def in_a_thread(server):
    """Run a `WebServer` for the length of the block."""
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        wait_for(lambda: server.started or not thread.is_alive())
        assert server.started
        yield server
    finally:
        server.stop()
        thread.join()


class _Served:
    token = ""

    def client(self, name=""):
        return ForumClient(self.url, name, timeout=60, token=self.token)

    def members(self, *names):
        """Register these names, and return a client for each."""
        clients = [self.client(name) for name in names]
        for client in clients:
            client.register("test")
        return clients

    def send(self, method, path, body=None, name="", headers=None):
        caller = {"X-Agent-Name": name.encode()} if name else {}
        return send(self.url, method, path, body, caller | (headers or {}))

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Forum(_Served):
    """The real server, in a thread. After `stop()`, `start()` brings it back at the same URL."""

    def __init__(self, location, token=""):
        self.location = str(location)
        self.token = token
        self._port = 0
        self._running = contextlib.ExitStack()

    def start(self):
        self.database = self._running.enter_context(contextlib.closing(Database(self.location)))
        server = forum_server(self.database, Access(Address("127.0.0.1", self._port), self.token))
        self.url = self._running.enter_context(in_a_thread(server)).url
        self._port = urlsplit(self.url).port
        return self

    def stop(self):
        self._running.close()


class ForumProcess(_Served):
    """`agent-forum serve`. It is launched when made; `start()` waits until it listens."""

    def __init__(self, *arguments, env=None):
        self.process = subprocess.Popen(
            [SCRIPTS / "agent-forum", "serve", "--listen", "127.0.0.1:0", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | (env or {}),
        )

    def start(self):
        self.greeting = self.process.stdout.readline()
        assert self.greeting, self.process.communicate()[1]
        self.url = next(word for word in self.greeting.split() if word.startswith("http://"))
        return self

    def stop(self):
        self.process.terminate()
        _, self.log = self.process.communicate(timeout=30)
        assert "Traceback" not in self.log, self.log


class OldForum(_Served, OldForumStandIn):
    """A stand-in for 1.0.4, not the real program: see `OldForumStandIn`."""


@pytest.fixture(autouse=True)
def no_forum_variables(monkeypatch):
    for name in FORUM_VARIABLES:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(params=["sqlite", "postgresql"])
def database_location(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "forum.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def forum(database_location):
    with Forum(database_location) as server:
        yield server


@pytest.fixture
def sqlite_forum(tmp_path):
    with Forum(tmp_path / "forum.db") as server:
        yield server


@pytest.fixture
def old_forum():
    with OldForum() as server:
        yield server
