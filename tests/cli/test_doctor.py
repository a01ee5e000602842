import json

import psutil
import pytest

from agent_todo_daemon.agents.daemon_status import standing_faults
from agent_todo_daemon.doctor import wake_test
from tests.support.daemon import QUICK_RETRIES, QUICK_SWEEPS
from tests.support.gateway import OLD, StandInGateway
from tests.support.home import (
    CASES,
    ROOT,
    SCRIPTS,
    run,
    todo,
    wait_for,
    with_file_size_limit,
    write,
)
from tests.support.script import Refuse, Stall
from tests.support.webhook import Webhook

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


@pytest.fixture
def gateway(home):
    with StandInGateway(home, OLD) as gateway:
        yield gateway


def test_it_says_how_a_brief_reaches_each_agent_or_why_none_can(home, gateway):
    gateway.agents("main", "ops", "boxed", "stuck", "quiet")
    config = json.loads(home.openclaw_file.read_text())
    for row in config["agents"]["list"][2:4]:
        row["sandbox"] = {"mode": "all"}
    home.openclaw(json.dumps(config))
    home.settings(
        """agents:
          main: {wake: off}
          stuck: {wake: off}
          quiet: {wake: off}
          notes: {workspace: ~/notes}
          script: {workspace: ~/script, wake: [cat]}
          coder: {workspace: ~/coder, run: [cat]}"""
    )
    assert "the daemon is not running" in reaches()["ops"][1]
    home.daemon()
    found = reaches()
    for agent_id, way, said in [
        ("main", "heartbeat", "every 30m"),
        ("ops", "openclaw", "gateway"),
        ("boxed", "openclaw", "gateway"),
        ("stuck", "none", "sandbox"),
        ("quiet", "none", "no heartbeat"),
        ("notes", "inbox", "inbox.md"),
        ("script", "command", "/cat"),
        ("coder", "run", "/cat"),
    ]:
        assert (found[agent_id][0], said in found[agent_id][1]) == (way, True)
    assert todo("doctor").lines[-1].endswith("no brief can reach: stuck, quiet.")
    gateway.kill()
    out = todo("doctor", status=1).out
    assert "- agent ops: ⚠️ no brief can reach it: no gateway answers" in out


@pytest.mark.parametrize("setting", ["wake", "run"])
def test_a_command_that_is_not_there_is_a_fault(home, setting):
    home.settings(f"agents: {{typo: {{workspace: ~/typo, {setting}: [kat]}}}}")
    (fault,) = todo("doctor", "--json", status=1).json["faults"]
    assert fault.startswith("typo: The command kat was not found")


def test_a_full_disk_is_a_fault(ws):
    ws.add()
    out = run("agent-todo", "doctor", cwd=ws.path, status=1, **with_file_size_limit(0)).out
    assert f"❌ Cannot use {ws.data}" in out


@pytest.mark.parametrize("has_daemon", [False, True])
def test_an_alert_that_is_stuck_is_a_fault_until_it_is_sent(home, has_daemon):
    (ws,) = home.agents("main")
    ws.add("Late", "--deadline", "2020-01-01")

    def faults_become(count):
        if has_daemon:
            wait_for(lambda: len(standing_faults(str(home.settings_file))) == count)
        else:
            run("agent-todo-daemon", "--once")
        return todo("doctor", status=count).out

    with Webhook() as hook:
        hook.is_failing = True
        home.settings(f"alerts: ['{hook.url}']")
        if has_daemon:
            home.daemon(first=[QUICK_RETRIES, QUICK_SWEEPS])
        assert "An alert did not reach" in faults_become(1)
        state = home.path / ".local/state/agent-todo"
        state.rename(home.path / "lost")
        assert "An alert did not reach" in faults_become(1)
        hook.is_failing = False
        faults_become(0)


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_stuck_alert_stays_a_fault_when_the_daemon_has_ended(home, end):
    (ws,) = home.agents("main")
    ws.add("Late", "--deadline", "2020-01-01")
    with Webhook() as hook:
        hook.is_failing = True
        home.settings(f"alerts: ['{hook.url}']")
        daemon = home.daemon()
        wait_for(lambda: standing_faults(str(home.settings_file)))
        getattr(daemon, end)()
        run("agent-todo-daemon", "--once", "--only", "no-task", ws.path)  # As `doctor --wake`.
        assert "An alert did not reach" in todo("doctor", status=1).out
        hook.is_failing = False
        run("agent-todo-daemon", "--once")
        todo("doctor", status=0)


def test_an_unresolved_workspace_cannot_be_reached(home):
    home.openclaw("{agents: {list: [{id: 'main'}, {id: 'lost', workspace: 'relative'}]}}")
    assert "- agent lost: ⚠️ no brief can reach it: its workspace" in todo("doctor", status=1).out


def test_it_names_the_text_that_makes_idle_heartbeats_cost(home, gateway):
    (ws,) = gateway.agents("main")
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
    wait_until_unserved(ws, has_daemon)
    assert [task["status"] for task in ws.stored] == ["done"]
    assert (ws.path / "journal.txt").read_text().count("EXECUTE_NOW") == 1


@pytest.mark.parametrize("has_daemon", [False, True])
def test_wake_proves_a_run_and_does_no_other_work_for_that(home, gateway, has_daemon):
    ws, other = gateway.agents("main", "other")
    if has_daemon:
        home.daemon()
    else:
        ws.add("Real work")
        other.add("Real work")
    report = todo("doctor", "--wake", "--json").json
    assert (report["wake"][:11], report["roster"]) == ("answered in", "as OpenClaw's ✅")
    wait_until_unserved(ws, has_daemon)
    assert ["A check that" in turn["message"] for turn in gateway.turns] == [True]


def test_wake_gives_the_providers_words(gateway):
    (ws,) = gateway.agents("main")
    gateway.script(Refuse())
    faults = todo("doctor", "--wake", "--json", status=1).json["faults"]
    assert faults[0] == "the provider refuses: 401 Incorrect API key provided."
    wait_until_unserved(ws, False)
    assert [task["status"] for task in ws.stored] == ["cancelled"]


def test_wake_fails_on_silence_and_on_another_roster_and_leaves_no_task(home, gateway, monkeypatch):
    (ws,) = gateway.agents("main")
    gateway.program.roster(main="/elsewhere")
    gateway.script(Stall())
    monkeypatch.setattr(wake_test, "TIMEOUT", 0.3)
    home.daemon()
    roster, silence = todo("doctor", "--wake", "--json", status=1).json["faults"]
    assert "/elsewhere" in roster
    assert "did not take up the task" in silence
    assert [task["status"] for task in ws.stored] == ["cancelled"]


def wait_until_unserved(ws, has_daemon):
    """With no daemon, `doctor --wake` leaves a process that ends by itself."""

    def is_served():
        return any(
            str(ws.path) in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"])
        )

    wait_for(lambda: has_daemon or not is_served())
