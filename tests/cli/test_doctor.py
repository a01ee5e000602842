import json

import pytest

from agent_todo_daemon.doctor import wake_test
from tests.support.home import CASES, ROOT, SCRIPTS, todo, write
from tests.support.openclaw import StandIn

KEYS_OF_1_2_1 = [
    "workspace",
    "tasks",
    "local config",
    "openclaw config",
    "current agent",
    "discovered workspaces",
    "heartbeat file",
    "heartbeat command",
    "heartbeat managed block",
]


def test_it_opens_as_in_1_2_1_and_writes_nothing(home):
    main, _ = home.agents("main", "ops")
    lines = todo("doctor").lines
    assert lines[0] == "agent-todo doctor"
    assert [line[2:].partition(":")[0] for line in lines[1:10]] == KEYS_OF_1_2_1
    assert {"- discovered workspaces: 2", "- daemon: not running"} <= set(lines)
    assert list(main.path.iterdir()) == []
    main("setup-heartbeat", "--write")
    assert todo("doctor", "--json").json["heartbeat_managed_block"] == "configured ✅"


def test_it_names_every_fault_at_once(home):
    _, ops = home.agents("main", "ops")
    home.settings("langauge: zh")
    write(ops.tasks_file, "")
    faults = todo("doctor", "--json", status=1).json["faults"]
    assert [fault.split()[0].rstrip(",") for fault in faults] == [
        str(home.settings_file),
        str(ops.tasks_file),
    ]


def test_a_broken_openclaw_config_is_a_fault(home):
    home.openclaw("{agents:")
    assert "openclaw.json cannot be read" in todo("doctor", status=1).out


def test_it_explains_the_oddities_of_an_old_queue(ws):
    write(ws.tasks_file, (CASES / "tasks-written-by-1.2.1.json").read_bytes())
    out = ws("doctor").out
    assert "Task 9f30b693 can never run: it depends on 4276b64a, which does not exist" in out
    assert "'next Friday', which is only text" in out


def test_it_finds_a_circle_made_in_an_editor(ws):
    ws.store({"id": "aaaa", "depends_on": ["bbbb"]}, {"id": "bbbb", "depends_on": ["aaaa"]})
    assert "Task aaaa waits for itself" in ws("doctor").out


def reaches():
    return {
        row["agent_id"]: (row["way"], row["why"]) for row in todo("doctor", "--json").json["agents"]
    }


def test_it_says_how_a_brief_reaches_each_agent_or_why_none_can(home):
    home.agents("main", "ops", "boxed", "quiet")
    config = json.loads(home.openclaw_file.read_text())
    config["agents"]["list"][2]["sandbox"] = {"mode": "all"}
    home.openclaw(json.dumps(config))
    home.settings(
        """agents:
          main: {wake: off}
          quiet: {wake: off}
          notes: {workspace: ~/notes}
          script: {workspace: ~/script, wake: [cat]}
          typo: {workspace: ~/typo, wake: [kat]}"""
    )
    openclaw = StandIn(home)
    assert "the daemon is not running" in reaches()["ops"][1]
    home.daemon()
    found = reaches()
    for agent_id, way, said in [
        ("main", "heartbeat", "every 30m"),
        ("ops", "openclaw", "gateway"),
        ("boxed", "none", "sandbox"),
        ("quiet", "none", "no heartbeat"),
        ("notes", "inbox", "inbox.md"),
        ("script", "command", "/cat"),
        ("typo", "none", "kat was not found"),
    ]:
        assert (found[agent_id][0], said in found[agent_id][1]) == (way, True)
    openclaw.down.touch()
    assert "- agent ops: ⚠️ no brief can reach it: no gateway answers" in todo("doctor").out
    assert todo("doctor").lines[-1].endswith("no brief can reach: ops, boxed, quiet, typo.")


def test_an_unresolved_workspace_cannot_be_reached(home):
    home.openclaw("{agents: {list: [{id: 'main'}, {id: 'lost', workspace: 'relative'}]}}")
    assert "- agent lost: ⚠️ no brief can reach it: its workspace" in todo("doctor", status=1).out


def test_it_names_the_text_that_makes_idle_heartbeats_cost(home):
    (ws,) = home.agents("main")
    StandIn(home)
    home.daemon()
    for text, costs in (("# Title\r\n- [ ]\r\n", False), ("```\n# Keep this empty\n```", True)):
        write(ws.heartbeat, text)
        assert ("calls the model" in todo("doctor").out) == costs


@pytest.mark.parametrize("has_daemon", [False, True])
def test_wake_proves_it_with_one_task(home, monkeypatch, has_daemon):
    ws = home.workspace("notes")
    monkeypatch.setenv("PATH", f"{home.bin}:{SCRIPTS}")
    home.settings(
        f"agents: {{notes: {{workspace: ~/notes, wake: [sh, '{ROOT}/config/example-agent.sh']}}}}"
    )
    if has_daemon:
        home.daemon()
    assert "- wake: answered in" in todo("doctor", "--wake").out
    assert [task["status"] for task in ws.stored] == ["done"]
    assert (ws.path / "journal.txt").read_text().count("EXECUTE_NOW") == 1


def test_wake_fails_on_silence_and_on_another_roster_and_leaves_no_task(home, monkeypatch):
    (ws,) = home.agents("main")
    openclaw = StandIn(home)
    write(openclaw.state / "roster", json.dumps([{"id": "main", "workspace": "/elsewhere"}]))
    monkeypatch.setattr(wake_test, "TIMEOUT", 0.3)
    roster, silence = todo("doctor", "--wake", "--json", status=1).json["faults"]
    assert "/elsewhere" in roster
    assert "did not take up the task" in silence
    assert [task["status"] for task in ws.stored] == ["cancelled"]
