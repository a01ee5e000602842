import os
import shutil

import pytest
import yaml

from tests.support.home import run, todo, write
from tests.support.openclaw import StandIn


def skill_in(ws):
    return ws.path / "skills" / "agent-todo"


def script(ws, *arguments, name="script.sh", **options):
    return run("bash", skill_in(ws) / name, *arguments, cwd="/", **options)


@pytest.fixture
def pair(home):
    pair = home.agents("main", "ops")
    todo("install-skill", "--all")
    return pair


def test_the_skill_has_front_matter_that_both_generations_take(pair):
    text = (skill_in(pair[1]) / "SKILL.md").read_text()
    assert yaml.safe_load(text.split("---")[1])["name"] == "agent-todo"
    assert '\ndescription: "' in text
    command = text.split("```sh\n")[1].splitlines()[0]
    run("/bin/sh", "-c", f"{command} add taught", cwd="/")
    assert pair[1].next_title() == "taught"


def test_a_whole_routine_of_1_2_1_runs_through_the_script(pair):
    main, ops = pair
    assert script(ops, "init").out == f"✅ agent-todo queue initialized: {ops.tasks_file}\n"
    task = script(ops, "add", "Reply", "--source", "forum:#19").lines[0][-37:-1]
    assert script(ops, "run-pending", "--claim").lines[:2] == ["EXECUTE_NOW", f"id: {task}"]
    assert script(ops, "plan", "Move", "--steps", "a; b").lines[-1] == "   steps: 2"
    assert "已完成" in script(ops, "done", task, "--note", "sent").out
    assert script(ops, "report", task, name="todo.sh").lines[:2] == [
        "【回帖内容】",
        "✅ 已完成：Reply",
    ]
    assert "step 1: a" in script(ops, name="hooks/heartbeat.sh").out
    assert script(ops, "dispatch", "Look", "--to-agent", "main").lines[1] == "   to_agent: main"
    assert main.next_title() == "Look"
    assert script(ops, "setup-heartbeat", "--all", "--write").lines == [
        f"- {ws.path}: updated (updated)" for ws in pair
    ]
    for ws, path in ((ops, "./skills/agent-todo"), (main, skill_in(ops))):
        command = f"AGENT_TODO_WORKSPACE={ws.path} bash {path}/script.sh run-pending --claim"
        assert f"`{command}`" in ws.heartbeat.read_text()
        assert run("bash", "-c", command, cwd=ws.path).out == ws.inbox
    before = [ws.heartbeat.read_bytes() for ws in pair]
    run("agent-todo-daemon", "--once")
    assert [ws.heartbeat.read_bytes() for ws in pair] == before
    assert "- heartbeat managed block: configured ✅" in main("doctor").lines


def test_a_chosen_language_or_workspace_beats_the_scripts_defaults(home, pair):
    main, ops = pair
    task = main.add("T", "--source", "chat:x")
    for variable, value in (("AGENT_TODO_WORKSPACE", main.path), ("TODO_DB", main.path / "x.db")):
        environment = os.environ | {variable: str(value), "AGENT_TODO_LANG": "en"}
        assert "Still open" in script(ops, "report", task, env=environment).out
    home.settings("language: en")
    assert "Still open" in script(ops, "report", task, "--agent", "main").out


def test_a_script_finds_its_workspace_through_a_link_and_a_shared_one_has_none(home, pair):
    main, ops = pair
    (home.bin / "todo").symlink_to(skill_in(ops) / "todo.sh")
    run("todo", "add", "linked", cwd=main.path)
    shared = shutil.copytree(skill_in(ops), home.path / ".openclaw/skills/agent-todo")
    run("sh", shared / "script.sh", "add", "shared", cwd=main.path)
    assert (ops.next_title(), main.next_title()) == ("linked", "shared")


def test_an_hourly_crontab_line_costs_no_attempt_and_no_wake(home, pair):
    _, ops = pair
    home.program("nudge", f"print(file=open({str(home.path / 'wakes')!r}, 'a'))")
    home.settings(f"defaults: {{wake: ['{home.bin}/nudge']}}")
    task = ops.add()
    for _ in range(3):
        line = f"bash {skill_in(ops)}/script.sh run-pending --claim >/dev/null"
        run("/bin/sh", "-c", line, env={"HOME": str(home.path), "PATH": str(home.bin)})
        run("agent-todo-daemon", "--once")
        assert (ops.show(task)["attempts"], (home.path / "wakes").read_text()) == (0, "\n")


def test_an_old_copy_is_warned_of_and_kept_outside_the_skills(home):
    (ws,) = home.agents("main")
    write(skill_in(ws) / "script.sh", "python3 old.py")
    write(skill_in(ws) / "my notes.txt", "mine")
    assert "takes no lock" in todo("doctor").out
    backup = home.path / todo("install-skill", "--json").json[0]["backup"]
    assert (backup / "my notes.txt").read_text() == "mine"
    assert sorted(os.listdir(ws.path / "skills")) == ["agent-forum", "agent-todo"]
    assert "takes no lock" not in todo("doctor").out
    before = ws.snapshot()
    assert todo("install-skill").lines[0].endswith("up to date")
    assert ws.snapshot() == before


def test_a_linked_skill_is_replaced_and_its_target_left_alone(home):
    (ws,) = home.agents("main")
    target = write(home.path / "checkout" / "script.sh", "old")
    (ws.path / "skills").mkdir()
    skill_in(ws).symlink_to(target.parent)
    todo("install-skill")
    assert (skill_in(ws).is_symlink(), target.read_text()) == (False, "old")


def test_on_a_new_openclaw_the_block_goes_into_the_scratch(home, pair):
    main, ops = pair
    openclaw = StandIn(home, "2026.9.6")
    scratch = write(openclaw.state / "scratch", "- mine\n")
    assert "would update" in main("setup-heartbeat", "--dry-run").out
    assert "has no heartbeat" in todo("setup-heartbeat", "--all", "--write").err
    assert scratch.read_text().startswith("- mine\n<!-- agent-todo:begin -->")
    assert "already configured" in main("setup-heartbeat", "--write").out
    openclaw.down.touch()
    assert "Gateway not reachable" in main("setup-heartbeat", "--write", status=1).err
    assert not main.heartbeat.exists()
    script(ops, "setup-heartbeat", "--write")
    assert ops.heartbeat.exists()
