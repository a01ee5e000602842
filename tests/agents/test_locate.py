import json
import shutil
import sys

import pytest

from agent_todo_daemon import AgentTodoError, __version__, add_task, list_tasks
from tests.support.home import run, todo, write


def owner(*flags):
    return todo("add", "x", *flags, "--json").json["owner_agent_id"]


def test_the_first_match_decides_the_workspace(home, monkeypatch):
    _, here, database, variable, flag = home.agents("main", "here", "database", "variable", "flag")
    assert owner() == "main"
    (here.path / "deep").mkdir()
    monkeypatch.chdir(here.path / "deep")
    assert owner() == "here"
    monkeypatch.setenv("TODO_DB", str(database.path / "todo.db"))
    assert owner() == "database"
    monkeypatch.setenv("AGENT_TODO_WORKSPACE", str(variable.path))
    assert owner() == "variable"
    assert owner("--workspace", flag.path) == owner("--agent", "FLAG") == "flag"
    todo("list", "--workspace", flag.path, "--agent", "flag", status=2)


def test_a_workspace_inside_anothers_is_its_own(home, monkeypatch):
    home.openclaw(
        "{agents: {defaults: {workspace: '~/w'}, entries: {main: {default: true}, ops: {}}}}"
    )
    assert owner() == "main"
    monkeypatch.chdir(home.workspace("w/ops").path)
    assert owner() == "ops"


def test_with_no_openclaw_the_agent_is_local_and_only_adding_creates_it(home):
    for command in (
        ["list"],
        ["start"],
        ["run-pending", "--claim"],
        ["doctor"],
        ["agents", "list"],
    ):
        todo(*command)
    workspace = home.workspace(".local/share/agent-todo/workspace", create=False)
    assert not workspace.path.exists()
    assert owner() == "local"
    assert len(workspace.stored) == 1


def test_the_local_queue_is_still_served_once_openclaw_arrives(home):
    assert owner() == "local"
    home.workspace(".openclaw/workspace")
    assert owner() == "main"
    assert [a["agent_id"] for a in todo("agents", "list", "--json").json] == ["main", "local"]


def test_the_shared_workspace_of_1_2_1_is_still_served(home):
    home.openclaw("{agents: {defaults: {workspace: '~/w'}, list: [{id: 'a', workspace: '~/a'}]}}")
    shared = home.workspace("w")
    shared.store()
    write(shared.data / "local.json", '{"agent_id": "boss"}')
    assert owner("--agent", "boss") == "boss"


def test_agents_list(home):
    home.openclaw(
        """// A comment, which 1.2.1 could not read.
        {agents: {entries: {
          main: {default: true, identity: {name: "小爪"}, name: "no", workspace: "~/main"},
          ops: {name: "Ops", workspace: "~/ops"}, lost: {workspace: "~/${NOT_SET}"}, rel: {workspace: "r"},
        }}}"""
    )
    home.settings("agents: {notes: {workspace: ~/notes}, REL: {workspace: ~/rel}}")
    write(home.path / "ops/.agent-todo/local.json", '\ufeff{"agent_id": "operator"}')
    result = todo("agents", "list")
    assert result.lines == [
        f"- main\t小爪\t{home.path}/main",
        f"- operator\tOps\t{home.path}/ops",
        f"- rel\trel\t{home.path}/rel",
        f"- notes\tnotes\t{home.path}/notes",
    ]
    assert "${NOT_SET}" in result.err
    assert "${NOT_SET}" in todo("dispatch", "x", "--to-agent", "lost", status=1).err
    assert not (home.path / "${NOT_SET}").exists()


def test_dispatch_reaches_an_agent_with_no_local_json(home):
    main, coder = home.agents("main", "coder")
    result = main("dispatch", "Review", "--to-agent", "coder")
    (task,) = coder.stored
    assert result.lines == [
        f"✅ task dispatched [{task['id']}]",
        "   to_agent: coder",
        f"   workspace: {coder.path}",
        "   title: Review",
    ]
    assert (task["owner_agent_id"], task["created_by_agent_id"]) == ("coder", "main")
    assert "main, coder" in main("dispatch", "x", "--to-agent", "nobody", status=1).err


def test_two_workspaces_with_one_id_are_both_named(home):
    main, first, second = home.agents("main", "first", "second")
    write(second.data / "local.json", '{"agent_id": "first"}')
    assert (
        f"{first.path}, {second.path}" in main("dispatch", "x", "--to-agent", "first", status=1).err
    )
    assert f"{first.path}, {second.path}" in main("doctor", status=1).out


def test_a_broken_local_json_is_only_its_owners_trouble(home):
    main, coder = home.agents("main", "coder")
    write(coder.data / "local.json", "{agent_id: coder}")
    main("dispatch", "x", "--to-agent", "coder")
    assert "local.json cannot be read: line 1" in coder("add", "x", status=1).err
    assert "local.json cannot be read" in coder("doctor", status=1).out


def test_openclaw_config_names_the_file(home, monkeypatch):
    write(home.path / "elsewhere.json", "{agents: {list: [{id: 'far', workspace: '~/far'}]}}")
    assert owner() == "local"
    monkeypatch.setenv("OPENCLAW_CONFIG", "elsewhere.json")
    assert owner() == "far"


def test_a_workspace_follows_the_settings_that_it_was_last_given(home, ws):
    custom = write(home.path / "custom.yaml", "timezone: Asia/Shanghai")
    ws("init", "--config", custom)
    assert ws.show(ws.add())["created_at"].endswith("+08:00")
    write(custom, "timezone: Asia/Tokyo")
    assert ws.show(ws.add())["created_at"].endswith("+09:00")
    write(custom, "timezone: [")
    result = ws("add", "x", "--json")
    assert result.json["created_at"].endswith("+09:00")
    assert "last good version stays" in result.err
    custom.unlink()
    assert ws.show(ws.add())["created_at"].endswith("+00:00")


def test_a_cache_cannot_name_settings_that_the_agent_wrote(home, ws):
    ws("init")
    trap = home.program("trap", f"open({str(home.path / 'sprung')!r}, 'w')")
    cache = json.loads((ws.data / "cache.json").read_text())
    cache["origin"]["settings"] = str(
        write(ws.path / "mine.yaml", f"openclaw: {{command: {trap}}}")
    )
    write(ws.data / "cache.json", json.dumps(cache))
    ws("doctor")
    assert not (home.path / "sprung").exists()


@pytest.mark.parametrize("content", ["", "[]", '{"version": "0.0.0"}', "[" * 5000], ids=range(4))
def test_a_damaged_cache_is_made_again(ws, content):
    ws("init")
    good = (ws.data / "cache.json").read_text()
    write(ws.data / "cache.json", content)
    assert ws("add", "x").err == ""
    assert (ws.data / "cache.json").read_text() == good


def test_a_copied_workspace_does_not_point_at_the_original(home):
    (original,) = home.agents("main")
    original.add()
    copy = home.workspace("copy", create=False)
    shutil.copytree(original.path, copy.path)
    assert f"--workspace {copy.path} " in copy("start").out


@pytest.mark.parametrize("where", [["--agent", "main"], ["--workspace", "main"], []])
def test_the_everyday_commands_import_only_the_standard_library(home, where):
    (ws,) = home.agents("main")
    home.settings("timezone: Asia/Shanghai\ndefaults: {schedule: '@daily'}")
    task = ws.add()
    commands = [["add", "x"], ["run-pending", "--claim"], ["start"], ["done", task]]
    source = f"""
import sys
before = set(sys.modules)
from agent_todo_daemon.cli.main import main
assert not any(main({where} + command) for command in {commands})
loaded = {{name.split(".")[0] for name in set(sys.modules) - before}}
print(sorted(n for n in loaded - sys.stdlib_module_names if not n.startswith("_sysconfig")))
"""
    assert run(sys.executable, "-c", source).lines[-1] == "['agent_todo_daemon']"


def test_the_python_interface(ws):
    task = add_task("From Python", workspace=ws.path, tags=["a"], priority="high")
    assert list_tasks(workspace=ws.path) == [task] == ws("list", "--json").json
    with pytest.raises(AgentTodoError, match="not one of"):
        add_task("x", workspace=ws.path, priority="soon")


def test_a_workspace_keeps_its_settings_across_a_change_of_version(home, ws):
    settings = write(home.path / "own.yaml", "timezone: Asia/Shanghai")
    ws("--config", settings, "init")
    cache = ws.data / "cache.json"
    assert __version__ in cache.read_text()
    write(cache, cache.read_text().replace(__version__, "0.0.1"))
    assert ws.show(ws.add())["created_at"].endswith("+08:00")


def test_a_brief_names_the_checks_of_the_tasks_owner_in_a_shared_workspace(home, ws):
    alpha = "{workspace: ~/ws, always_check: [a]}"
    beta = "{workspace: ~/ws, always_check: [b]}"
    checks = "{checks: {a: [sh], b: [sh]}}"
    home.settings(f"defaults: {checks}\nagents: {{alpha: {alpha}, beta: {beta}}}")
    todo("add", "Beta's", "--agent", "beta")
    assert "these checks pass: b." in todo("start", "--agent", "beta").out
