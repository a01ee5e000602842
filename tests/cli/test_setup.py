"""`agent-todo setup`, with a stand-in for `openclaw config`."""

import json
import os
import pty

import pytest

from agent_todo_daemon.workspace.heartbeat import BEGIN, END
from tests.support.home import run, todo, write

OPENCLAW = """
import json, sys
from pathlib import Path

file, words = Path.home() / ".openclaw" / "openclaw.json", sys.argv[1:]
if words == ["--version"]:
    sys.exit(print(f"OpenClaw {VERSION}"))
if words[0] != "config":
    sys.exit(print("{}"))
config = json.loads(file.read_text())
changes = json.loads(words[3]) if words[1] == "set" else [{"path": words[2]}]
if config.get("broken") or (VERSION < "2026.4" and "allowConversationAccess" in words[-1]):
    sys.exit("Error: Config validation failed")
for change in changes:
    *outer, last = change["path"].split(".")
    section = config
    for key in outer:
        section = section.setdefault(key, {})
    section.update({last: change["value"]}) if "value" in change else section.pop(last)
file.write_text(json.dumps(config))
"""
SYSTEMCTL = "import os, sys; print(*sys.argv[1:], file=open(os.path.expanduser('~/calls'), 'a'))"
QUICKLY = ("setup", "--yes", "--no-service")


@pytest.fixture(params=["2026.9.6", "2026.3.24"])
def pair(request, home):
    home.program("openclaw", f"VERSION = {request.param!r}\n{OPENCLAW}")
    return home.agents("main", "ops")


def config(home):
    return json.loads(home.openclaw_file.read_text())


def amend(home, **sections):
    home.openclaw(json.dumps(config(home) | sections))


def plugin(home):
    return home.path / ".openclaw" / "extensions" / "agent-todo"


def test_it_installs_all_and_is_safe_to_repeat_and_to_undo(home, pair):
    amend(home, plugins={"allow": ["telegram"]})
    before, task = config(home), pair[0].add()
    out = todo(*QUICKLY).out
    assert out.index("This will:") < out.index("✅ put the plugin") < out.index("agent-todo doctor")
    assert config(home)["plugins"]["allow"] == ["telegram", "agent-todo"]
    assert config(home)["agents"] == before["agents"]
    assert all((ws.path / "skills" / "agent-todo" / "SKILL.md").exists() for ws in pair)
    command = json.loads((plugin(home) / "installation.json").read_text())["command"]
    assert "not an event" in run(*command, input="{}", status=2).err

    assert todo(*QUICKLY, "--json").json["steps"] == []

    write(pair[0].heartbeat, f"- mine\n{BEGIN}\nours\n{END}\n")
    todo("setup", "--undo", "--yes")
    assert config(home)["plugins"] == {"allow": ["telegram"], "entries": {}}
    assert not plugin(home).exists()
    assert [os.listdir(ws.path / "skills") for ws in pair] == [[], []]
    assert pair[0].heartbeat.read_text() == "- mine\n"
    assert pair[0].status_of(task) == "pending"
    assert "nothing left to do" in todo("setup", "--undo", "--yes").out


@pytest.mark.parametrize(
    ("lists", "left"),
    [
        ({"deny": ["agent-todo"]}, {"deny": []}),
        ({"deny": ["irc", "agent-todo"]}, {"deny": ["irc"]}),
        ({"allow": ["agent-todo"]}, {"allow": ["agent-todo"]}),  # An empty one allows all.
    ],
)
def test_undoing_leaves_a_config_that_openclaw_and_doctor_accept(home, pair, lists, left):
    todo(*QUICKLY)
    amend(home, plugins=config(home)["plugins"] | lists, broken=True)
    todo("setup", "--undo", "--yes", status=1)
    assert plugin(home).exists()
    amend(home, broken=False)
    todo("setup", "--undo", "--yes")
    assert config(home)["plugins"] == left | {"entries": {}}
    assert not plugin(home).exists()
    assert "nothing left to do" in todo("setup", "--undo", "--yes").out
    assert "- plugin: not installed" in todo("doctor").lines


def test_it_changes_nothing_without_a_yes(home, pair):
    assert "Add --yes" in run("agent-todo", "setup", input="y\n", status=2).err
    ours, theirs = pty.openpty()
    os.write(ours, b"n\ny\n")
    assert (
        "put the plugin" in run("agent-todo", "setup", "--no-service", stdin=theirs, status=1).out
    )
    assert not plugin(home).exists()
    assert not (pair[0].path / "skills").exists()
    run("agent-todo", "setup", "--no-service", stdin=theirs)
    assert plugin(home).exists()


def test_the_service_is_installed_and_removed(home, monkeypatch):
    monkeypatch.setattr("agent_todo_daemon.cli.setup._DAEMON_START_LIMIT", 0)
    monkeypatch.setattr("sys.platform", "linux")
    home.program("systemctl", SYSTEMCTL)
    unit = home.path / ".config/systemd/user/agent-todo-daemon.service"
    assert "OpenClaw was not found" in todo("setup", "--yes").err
    assert unit.exists()
    todo("setup", "--undo", "--yes")
    assert not unit.exists()
    assert "disable" in (home.path / "calls").read_text()


def test_the_settings_of_an_installed_service_stay_in_force(home, pair, monkeypatch):
    monkeypatch.setattr("agent_todo_daemon.cli.setup._DAEMON_START_LIMIT", 0)
    monkeypatch.setattr("sys.platform", "linux")
    home.program("systemctl", SYSTEMCTL)
    own = str(write(home.path / "my.yaml", "timezone: Asia/Shanghai"))
    todo("service", "install", "--config", own)
    assert todo("setup", "--yes", "--json").json["doctor"]["settings"] == own
    assert own in (home.path / ".config/systemd/user/agent-todo-daemon.service").read_text()
    assert own in json.loads((plugin(home) / "installation.json").read_text())["command"]


def test_a_step_that_fails_is_reported_and_tried_again(home, pair):
    amend(home, broken=True)
    failed = todo(*QUICKLY, status=1)
    assert "Config validation failed" in failed.err
    assert "not switched on" in failed.out
    amend(home, broken=False)
    assert [step["part"] for step in todo(*QUICKLY, "--json").json["steps"]] == ["plugin"]


@pytest.mark.parametrize("command", [QUICKLY, ("install-skill", "--all")])
def test_a_copy_of_the_old_hook_is_a_fault_until_it_is_removed(home, command):
    home.openclaw("{agents: {entries: {main: {workspace: '~/main'}, ops: {workspace: '~/ops'}}}}")
    stock = home.path / ".openclaw" / "workspace"
    roots = [home.workspace("main").path, stock]
    hooks = [write(root / "hooks/agent-todo-capture/handler.js", "old") for root in roots]
    others = write(stock / "hooks/mine/handler.js", "mine")
    assert todo("doctor", status=1).out.count("the old capture hook") == 2
    todo(*command)
    assert [hook.exists() for hook in (*hooks, others)] == [False, False, True]
    assert not (stock / ".agent-todo").exists()
    assert "capture hook" not in todo("doctor").out


def test_doctor_names_what_keeps_the_plugin_from_working(home, pair):
    amend(home, channels={"irc": {}})
    assert "⚠️ The plugin is not installed" in todo("doctor").out
    todo(*QUICKLY)
    working = config(home)["plugins"]
    for change, cause in [
        ({"enabled": False}, "plugins.enabled in openclaw.json"),
        ({"deny": ["agent-todo"]}, "plugins.deny in openclaw.json"),
        ({"allow": ["irc"]}, "not switched on"),
    ]:
        amend(home, plugins=working | change)
        assert cause in todo("doctor", status=1).out
    write(plugin(home) / "index.js", "// an earlier release")
    assert "is not that of this installation" in todo("doctor", status=1).out
    assert "- plugin: installed" in todo(*QUICKLY).lines
