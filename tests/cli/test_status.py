import json
import os
import pty
import re
import signal
import subprocess
import termios
from contextlib import contextmanager, suppress

from rich.cells import cell_len

from tests.support.home import SCRIPTS, todo, wait_for

CONTROL = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")


def by_id():
    return {agent["agent_id"]: agent for agent in todo("status", "--json").json["agents"]}


def heed_interrupts():
    """Tests that run in the background inherit an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def in_a_terminal(*arguments):
    """Give the process, and a function that returns what it has drawn on 80 by 24 cells."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    os.set_blocking(ours, False)
    environment = {name: os.environ[name] for name in ("HOME", "PATH")} | {"TERM": "xterm"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(
        [SCRIPTS / "agent-todo", *arguments], env=environment, preexec_fn=heed_interrupts, **streams
    )
    drawn = bytearray()

    def read():
        with suppress(BlockingIOError):
            while True:
                drawn.extend(os.read(ours, 65536))
        return drawn.decode(errors="ignore")

    try:
        yield process, read
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_it_tells_what_each_does_and_what_needs_a_person_with_the_daemon_stopped(home, clock):
    coder, ops, broken, _ = home.agents("coder", "ops", "broken", "idle")
    running = coder.add("Fix it")
    coder("start")
    late = coder.add("Late", "--deadline", "1m")
    stuck = coder("dispatch", "Deploy", "--to-agent", "ops", "--no-follow-up", "--json").json["id"]
    ops("block", stuck, "--reason", "No key")
    ops("pause")
    broken("init")
    broken.tasks_file.write_text("{")
    clock.advance(minutes=5)
    before = coder.snapshot()
    assert todo("status", "--json").json["daemon"] == {"running": False, "pid": None, "faults": []}
    agents = by_id()
    assert [a["activity"] for a in agents.values()] == ["working", "paused", "unreadable", "idle"]
    assert agents["coder"]["running"]["id"] == running
    counts = {"pending": 1, "running": 1, "delegated": 1, "blocked": 0, "done": 0, "cancelled": 0}
    assert agents["coder"]["counts"] == counts
    needs = [(n["kind"], n["task_id"]) for a in agents.values() for n in a["needs_a_person"]]
    assert needs == [("overdue", late), ("blocked", stuck), ("unreadable", None)]
    assert f'- ops: {stuck[:8]} "Deploy": blocked: No key' in todo("status").lines
    assert coder.snapshot() == before
    assert [a["agent_id"] for a in ops("status", "--json").json["agents"]] == ["ops"]


def test_the_next_run_is_inside_the_active_hours(home):
    home.agents("night", "never", "off")
    agents = {
        "night": {"schedule": "30 * * * *", "active_hours": "02:00-03:00"},
        "never": {"schedule": "0 9 * * *", "active_hours": "02:00-03:00"},
        "off": {"enabled": False},
    }
    home.settings(json.dumps({"agents": agents}))
    night, never, off = (agent["next_run"] for agent in by_id().values())
    assert (night[11:], never, off) == ("02:30:00+00:00", None, None)


def test_it_shows_the_daemon_its_wakes_and_a_wake_that_failed(home):
    (ws,) = home.agents("main")
    home.settings("defaults: {wake: [sh, -c, 'exit 3']}")
    daemon = home.daemon()
    ws.add()
    daemon.wait_for_log("the wake failed")
    assert todo("status", "--json").json["daemon"] == {
        "running": True,
        "pid": daemon.process.pid,
        "faults": [],
    }
    main = by_id()["main"]
    assert (bool(main["last_wake"]), main["needs_a_person"][0]["kind"]) == (True, "wake failed")


def test_a_fault_that_the_daemon_reports_too_is_listed_once(home):
    (ws,) = home.agents("main")
    home.settings("defaults: {wake: off}")
    ws.add()
    home.daemon().wait_for_log("claimed")
    ws.tasks_file.unlink()
    wait_for(lambda: todo("status", "--json").json["daemon"]["faults"])
    assert todo("status").out.count("has been deleted") == 1


def test_piped_text_is_plain_and_chinese_lines_up(home, monkeypatch):
    titles = ["修复登录超时" * 20, "Plain", "\x1b[31m[bold]red\nline"]
    for ws, title in zip(home.agents("a", "bb", "ccc"), titles, strict=True):
        ws.add(title)
        ws("start")
        ws("dispatch", "x", "--to-agent", "a" if title == "Plain" else "bb")
    monkeypatch.setenv("AGENT_TODO_LANG", "zh")
    out = todo("status").out
    heading, *rows = out.splitlines()[2:]
    assert "\x1b" not in out
    assert [cell_len(row.rpartition("  ")[0]) + 2 for row in rows] == [
        cell_len(heading.rpartition("  ")[0]) + 2
    ] * 3


def test_in_a_terminal_fifty_agents_fit_on_one_screen_with_the_busy_first(home):
    *_, last = home.agents(*(f"agent-{number}" for number in range(50)))
    last.add("[red]修复[/red]")
    last("start")
    for number in range(12):
        last("block", last.add(f"Stuck {number}"))
    with in_a_terminal("status") as (process, read):
        wait_for(lambda: read() and process.poll() == 0)
        assert "\x1b[" in read()
        lines = CONTROL.sub("", read()).splitlines()
    assert len(lines) < 24
    assert max(map(cell_len, lines)) <= 80
    assert lines[4].startswith("agent-49")
    assert "[red]修复" in lines[4]
    assert sum("more, which" in line for line in lines) == 2


def test_watch_follows_changes_until_it_is_interrupted(home):
    (ws,) = home.agents("main")
    with in_a_terminal("status", "--watch") as (process, read):
        wait_for(lambda: "idle" in read())
        ws("block", ws.add("[red]New[/red]"))
        wait_for(lambda: "[red]New[/red]" in read())
        process.send_signal(signal.SIGINT)
        wait_for(lambda: read() and process.poll() == 0)


def test_watch_prints_one_json_line_at_a_time_and_ends_with_its_reader(home):
    home.agents("main")
    command = [SCRIPTS / "agent-todo", "status", "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["agents"][0]["agent_id"] == "main"
        process.stdout.close()
        assert process.wait(30) == 0
