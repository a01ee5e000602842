import re
import socket
import subprocess
import sys

import pytest

from tests.support.board import Board
from tests.support.daemon import QUICK_SWEEPS
from tests.support.home import CASES, ROOT, run, todo, wait_for, write


def test_metrics_count_what_the_daemon_and_the_commands_do(home):
    (ws,) = home.agents("main")
    board = Board(home, defaults={"wake": ["sh", "-c", "exit 1"], "retry_after": "1h"})

    def becomes(value, name, **labels):
        wait_for(lambda: board.metric(name, agent="main", **labels) == value)

    first = ws.add("First")
    becomes(1, "wake_failures_total")
    assert board.metric("time_to_brief_seconds_count") == 1
    ws.add("Second")
    becomes(1, "tasks", status="pending")
    assert board.metric("oldest_ready_seconds", agent="main") > 0
    ws("fail", first)
    becomes(2, "claims_total")
    assert board.metric("failures_total", agent="main") == 1
    assert board.metric("wakes_total", agent="main") >= 1
    assert board.metric("oldest_ready_seconds", agent="main") == 0
    ws.tasks_file.write_text("{")
    becomes(1, "workspace_fault")


def test_health_fails_while_the_loop_is_stuck(home):
    (ws,) = home.agents("main")
    hold = home.path / "hold"
    sticking = f"""
import os, time
from agent_todo_daemon.daemon.integrations import board
from agent_todo_daemon.daemon import reconciler
board.LONGEST_SILENCE, look = 0.3, reconciler.Reconciler.reconcile
def stuck(self):
    while os.path.exists({str(hold)!r}):
        time.sleep(0.01)
    return look(self)
reconciler.Reconciler.reconcile = stuck"""
    board = Board(home, first=[sticking])
    wait_for(lambda: board.get("/healthz").status == 200)
    hold.touch()
    ws.add()
    wait_for(lambda: board.get("/healthz").status == 503)
    hold.unlink()
    wait_for(lambda: board.get("/healthz").status == 200)


def test_it_has_the_forums_guards(home):
    (ws,) = home.agents("main")
    board = Board(home, web={"token": "s3cret"})
    token = {"Authorization": "Bearer s3cret"}
    assert [board.get(path).status for path in ("/", "/metrics", "/healthz")] == [401] * 3
    assert board.get("/", Host="evil.example", **token).status == 403
    form = "do=add&title=Hello&key=once"
    assert board.post("/agents/main", form, Origin="http://evil.example", **token).status == 403
    assert [board.post("/agents/main", form, **token).status for _ in range(2)] == [303, 303]
    assert [task["title"] for task in ws.stored] == ["Hello"]
    for path in ("/agents/nobody", "/agents/main/tasks/ffff", "/nothing"):
        assert board.get(path, **token).status == 404
    assert board.post("/agents/main", "do=explode", **token).status == 400


def test_every_page_of_a_queue_from_1_2_1_and_of_a_damaged_one_is_drawn(home):
    old, damaged = home.agents("old", "damaged")
    write(old.tasks_file, (CASES / "tasks-written-by-1.2.1.json").read_bytes())
    old.store(*old.stored, {"id": "odd/id?", "title": "\udcff", "history": [{"at": 7}, {}]})
    write(damaged.tasks_file, "{")
    board = Board(home)
    assert "is damaged" in board.get("/").text
    assert "doctor --repair" in board.get("/agents/damaged").text
    links = set(re.findall(r'href="(/agents/old/tasks/[^"]+)', board.get("/agents/old").text))
    assert [board.get(link).status for link in links] == [200] * len(old.stored)


def test_a_taken_port_stops_no_queue_and_is_tried_again(home):
    (ws,) = home.agents("main")
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        home.settings(f"web: {{listen: '127.0.0.1:{squatter.getsockname()[1]}'}}")
        run("agent-todo-daemon", "--once")
        daemon = home.daemon(first=[QUICK_SWEEPS])
        daemon.passes(ws)
    daemon.wait_for_log("the board is at")
    assert daemon.log.count("Cannot listen") == 1
    port = int(re.search(r"board is at .*:(\d+)", daemon.log)[1])
    home.settings("language: en")
    with socket.socket() as probe:
        daemon.wait_for_log("reloaded")
        daemon.passes(ws)
        assert probe.connect_ex(("127.0.0.1", port)) != 0


@pytest.mark.parametrize(
    ("web", "said"), [("{listen: '0.0.0.0:8737'}", "web.token"), ("{listen: 8737}", "HOST:PORT")]
)
def test_an_unsafe_or_wrong_address_is_named(home, web, said):
    home.settings(f"web: {web}")
    assert said in todo("config", "check", status=1).err
    assert said in todo("doctor", status=1).out


def test_nothing_optional_is_loaded_unless_it_is_set(home):
    (ws,) = home.agents("main")
    listing = "import atexit, sys; atexit.register(lambda: print('loaded:', *sys.modules))"
    daemon = home.daemon(first=[listing])
    daemon.passes(ws)
    daemon.stop()
    loaded = set(daemon.log.partition("loaded:")[2].split())
    optional = {"apprise", "nats", "prometheus_client", "rich", "starlette", "uvicorn"}
    optional |= {f"agent_todo_daemon.{name}" for name in ("web", "forum", "daemon.relay")}
    assert ("watchdog" in loaded, loaded & optional) == (True, set())


def test_the_demo_shows_a_plan_a_hand_off_and_a_retry_and_leaves_nothing(home, monkeypatch):
    scratch = home.workspace("tmp").path
    monkeypatch.setenv("TMPDIR", str(scratch))
    command = [sys.executable, "-m", "demo", "--pace", "0"]
    with (home.path / "out").open("w") as out:
        demo = subprocess.Popen(command, cwd=ROOT, stdout=out)
    try:
        wait_for(lambda: "finishes: Release 1.4\n" in (home.path / "out").read_text(), timeout=90)
    finally:
        demo.terminate()
    assert demo.wait(30) == 0
    story = (home.path / "out").read_text()
    assert all(part in story for part in ("http://127.0.0.1:", "hands a review", "second attempt"))
    assert list(scratch.iterdir()) == []
