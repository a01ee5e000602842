import re
import socket

import pytest

from agent_todo_daemon.web.board.words import WORDS
from tests.support.board import Board
from tests.support.daemon import QUICK_SWEEPS
from tests.support.gateway import StandInGateway
from tests.support.home import CASES, run, todo, wait_for, write
from tests.support.script import Say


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
    board.post("/agents/main", form.replace("Hello", "Typed+after+going+back"), **token)
    assert [task["title"] for task in ws.stored] == ["Hello", "Typed after going back"]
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
    assert "is damaged" in board.get("/activity").text
    links = set(re.findall(r'href="(/agents/old/tasks/[^"]+)', board.get("/agents/old").text))
    for step in ("", "?step=edit", "?step=cancel"):
        assert [board.get(link + step).status for link in links] == [200] * len(old.stored)


def test_a_strangers_status_is_not_taken_for_one_of_the_boards_labels(home):
    """The daemon blocks such a task, but not that of a disabled agent."""
    (ws,) = home.agents("main")
    ws.store(*({"id": word, "title": "Odd", "status": word} for word in ("held", "shelved")))
    board = Board(home, agents={"main": {"enabled": False}})
    for path in ("/", "/agents/main"):
        page = board.get(path).text
        assert "Unknown status" in page, path
        assert "ready to start" not in page, path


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


def test_metrics_sum_runs_and_tokens_and_count_the_runs_that_report_none(home):
    with StandInGateway(home) as gateway:
        ops, local = gateway.agents("ops", "local")
        earlier = {
            "id": "r",
            "started_at": "2026-01-01T00:00:00+00:00",
            "outcome": "done",
            "tokens": 5,
        }
        ops.store({"id": "old-task", "title": "Old", "status": "done", "runs": [earlier]})
        gateway.script(Say("Did it.", 300), Say("TASK_DONE", 20), Say("TASK_WAIT 1h", 1))
        board = Board(home, agents={"local": {"run": ["sh", "-c", "echo TASK_DONE"]}})
        for ws in (ops, ops, local):
            ws.add()

        def sums(agent):
            names = ("runs", "tokens", "runs_without_tokens")
            return [board.metric(f"{name}_total", agent=agent) for name in names]

        wait_for(lambda: board.metric("waiting_tasks", agent="ops") == 1 and sums("local")[0])
        assert (sums("ops"), sums("local")) == ([3, 321, 0], [1, 0, 1])
        assert board.metric("run_seconds_total", agent="ops") > 0


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_examples_in_the_form_can_be_read(home, language):
    (ws,) = home.agents("main")
    for flag, hint in (("not-before", "start"), ("repeat", "repeat"), ("deadline", "deadline")):
        task = ws.add("A task", f"--{flag}", WORDS[f"{hint}_hint"].render(language))
        assert ws.show(task)[flag.replace("-", "_")]


def test_odd_filters_get_a_page(home):
    (ws,) = home.agents("main")
    ws.add()
    board = Board(home)
    for query, status in {
        "from=0001-01-01&to=9999-12-31": 200,
        "from=9999-12-31": 200,
        "to=0001-01-01": 200,
        "from=2026-03-09&to=2026-03-01&show=nothing&q=%22%5C%ff": 200,
        "from=soon": 400,
        "agent=nobody": 404,
        "before=7": 404,
        "before=[1e99,1,1,1]": 404,
    }.items():
        answer = board.get(f"/activity?{query}")
        assert (answer.status, answer.text[:15]) == (status, "<!doctype html>"), query
