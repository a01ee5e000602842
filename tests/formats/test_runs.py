"""The runs that a task stores, and what the daemon's state holds for them."""

import json
from datetime import date
from pathlib import Path

from agent_todo_daemon.agents.state import AgentState
from tests.support.fleet import CommandFleet, outcomes
from tests.support.home import run, todo, write

HERE = Path(__file__).parent
SESSION = "agent:ops:agent-todo:c612ceb8-a63a-4380-9214-c8d8aad23b60"


def test_runs_are_shown_and_summed(home):
    (ws,) = home.agents("ops")
    write(ws.tasks_file, (HERE / "tasks-runs.json").read_bytes())
    assert f"done, 120 tokens, in {SESSION}: There are 7." in ws("show", "c612ceb8").out
    assert todo("usage", "--since", "2026-12-01", "--json").json["tokens"] == 210


def test_an_open_nudge_is_taken_up_and_the_first_reply_stays_the_result(home):
    with CommandFleet(home) as fleet:
        (ws,) = fleet.agents("ops")
        text = (HERE / "tasks-runs.json").read_text()
        write(ws.tasks_file, text.replace('"runtime": "openclaw"', '"runtime": "run"'))
        task = ws.stored[1]["id"]
        run("agent-todo-daemon", "--once")
        assert (fleet.titles, ws.show(task)["result"]) == ([], "I paid the bill.")
    assert outcomes(ws, task) == ["unavailable", "no verdict", "done"]


def test_the_daemons_state_opens_whole(home):
    AgentState("/settings", "/workspace").save()
    (saved,) = (home.path / ".local/state/agent-todo").glob("*.agents/*.json")
    write(saved, (HERE / "memory-runs.json").read_bytes())
    state = AgentState("/settings", "/workspace")
    assert (state.spending.on(date(2026, 12, 29), "ops"), state.open_wake.agent_id) == (210, "ops")
    assert state.sessions[SESSION] == SESSION.rpartition(":")[2]
    saved.unlink()
    state.save()
    fixture = json.loads((HERE / "memory-runs.json").read_bytes())
    assert fixture.items() <= json.loads(saved.read_bytes()).items()
