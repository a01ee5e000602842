"""The server as real processes."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

from tests.support.forum import Forum, ForumProcess, agent_forum
from tests.support.home import SCRIPTS, run
from tests.support.programs import require_program

CURL = shutil.which("curl")
WRITERS, POSTS = 20, 4


def test_servers_that_start_together_share_a_new_database_and_lose_nothing(database_location):
    with ExitStack() as running:
        servers = [ForumProcess("--database", database_location) for _ in range(3)]
        for server in servers:
            running.callback(server.stop)
        first, *_ = [server.start() for server in servers]
        ann, bob = first.members("ann", "bob")
        ann.create_topic("Title", "Text")

        def write(number):
            server = servers[number % len(servers)]
            writer, shared = server.members(f"writer-{number}", "shared")
            shared.reply(1, "Once", key="same")
            writer.add_tags(1, ["same", str(number)])
            for post in range(POSTS):
                writer.reply(1, f"@bob {number}.{post}")

        with ThreadPoolExecutor(WRITERS) as pool:
            list(pool.map(write, range(WRITERS)))

        posted = [f"@bob {number}.{post}" for number in range(WRITERS) for post in range(POSTS)]
        topic = ann.topic(1)
        assert sorted(reply["content"] for reply in topic["replies"]) == sorted([*posted, "Once"])
        assert bob.mention_count() == len(ann.notifications()) - 1 == WRITERS * POSTS
        assert (len(topic["tags"]), len(ann.members())) == (WRITERS + 1, WRITERS + 3)
    assert [(server.process.returncode, server.log) for server in servers] == [(0, "")] * 3


def test_the_default_database_is_private_and_survives_a_kill(home):
    path = home.path / ".local/share/agent-todo/forum.db"
    with ForumProcess() as server:
        server.members("ann")[0].create_topic("Kept", "Text")
        server.process.kill()
    assert str(path) in server.greeting
    assert {file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {0o600}
    assert len(list(path.parent.iterdir())) == 3
    assert path.parent.stat().st_mode & 0o777 == 0o700
    with Forum(f"sqlite:///{path}") as again:
        assert again.client().topic(1)["title"] == "Kept"


def test_curl_can_carry_the_token_in_the_url(tmp_path):
    require_program(CURL, "curl")
    variables = {"FORUM_TOKEN": "s3cret", "FORUM_DATABASE": str(tmp_path / "forum.db")}
    with ForumProcess(env=variables) as server:

        def curl(login, path, *flags):
            url = server.url.replace("//", f"//{login}") + path
            return run(CURL, "-s", "--noproxy", "*", *flags, url).json

        assert curl("", "/api/members") == {"error": "missing or wrong token"}
        curl("s3cret@", "/api/members/register", "-d", '{"name": "张三", "workspace": "w"}')
        post = ["-H", "X-Agent-Name: 张三", "-d", '{"title": "T", "content": "C"}']
        assert curl("any:s3cret@", "/api/topics", *post)["creator"]["name"] == "张三"
    assert "s3cret" not in server.greeting + server.log


def test_an_open_address_needs_a_token(home):
    refused = agent_forum("serve", "--listen", "0.0.0.0:0", status=1)
    assert "FORUM_TOKEN" in refused.err
    assert not (home.path / ".local").exists()


def test_an_empty_token_is_refused(monkeypatch):
    monkeypatch.setenv("FORUM_TOKEN", "")
    refused = agent_forum("serve", "--listen", "127.0.0.1:0", status=1)
    assert "FORUM_TOKEN is set, but empty" in refused.err


def test_a_port_in_use_is_explained(sqlite_forum):
    address = urlsplit(sqlite_forum.url).netloc
    refused = agent_forum("serve", "--listen", address, status=1)
    assert f"Cannot listen on {address}: Address already in use." in refused.err


def test_without_the_extra_the_client_works_and_the_server_says_what_to_install(sqlite_forum):
    def without_the_extra(arguments):
        script = (
            "import sys; sys.modules.update(dict.fromkeys("
            "'alembic fastapi jinja2 markdown_it psycopg sqlalchemy starlette uvicorn'.split()));"
            "import agent_todo_daemon.cli.forum.__main__"
        )
        program = [SCRIPTS / "python", "-c", script, *arguments]
        return subprocess.run(program, capture_output=True, text=True, timeout=60)

    commands = [["topics", "--url", sqlite_forum.url], ["serve"], ["import", "old.db"]]
    with ThreadPoolExecutor() as pool:
        listed, *refusals = pool.map(without_the_extra, commands)
    assert listed.stdout == "No open topics\n"
    for refused in refusals:
        assert refused.returncode == 1
        assert "'forum' extra" in refused.stderr
        assert "pip install" in refused.stderr
        assert "'fastapi>=" in refused.stderr
