import json
import os
from pathlib import Path

import pytest

from agent_todo_daemon.errors import BadFile
from agent_todo_daemon.openclaw import NEW, OLD
from agent_todo_daemon.openclaw.config import Config, read_config
from agent_todo_daemon.openclaw.generation import generation_named, generation_of
from agent_todo_daemon.openclaw.location import locate
from agent_todo_daemon.openclaw.roster import read_roster
from tests.support.home import cases, run, todo, write

ROSTERS = [
    pytest.param(case, version, id=f"{case['name']}-{version}")
    for case in cases("openclaw-rosters.json")
    for version in case["openclaw"]
]


def workspaces(home, generation=OLD, profile="", started_in="", **variables):
    location = locate({"HOME": str(home.path)} | variables, profile)
    roster = read_roster(read_config(location), location, generation)
    return {
        agent.id: os.path.normpath(os.path.join(started_in, agent.workspace)) for agent in roster
    }


@pytest.mark.parametrize(("case", "version"), ROSTERS)
def test_finds_what_openclaw_lists(home, case, version):
    case = json.loads(json.dumps(case).replace("$HOME", str(home.path)))
    for name, text in case["files"].items():
        write(Path(case["config_dir"], name), text)
    profile = case.get("argv", [""])[-1]
    found = workspaces(home, generation_named(version), profile, case.get("cwd", ""), **case["env"])
    assert found == case["agents"]


def test_openclaw_home_is_what_a_tilde_means(home):
    write(home.path / "svc/.openclaw/openclaw.json", "{agents: {defaults: {workspace: '~/w'}}}")
    assert workspaces(home, OPENCLAW_HOME="~/svc") == {"main": f"{home.path}/svc/w"}


def test_an_installation_under_the_former_name_is_found(home):
    write(home.path / ".clawdbot/clawdbot.json", "{agents: {list: [{id: 'a'}, {id: 'b'}]}}")
    assert workspaces(home)["b"] == f"{home.path}/.clawdbot/workspace-b"


def test_the_environment_beats_dotenv_which_beats_the_config(home):
    home.openclaw(
        "{env: {A: 'c', B: 'c', vars: {C: 'c'}}, agents: {defaults: {workspace: '/${A}${B}${C}'}}}"
    )
    write(home.openclaw_file.with_name(".env"), '\ufeffexport A=d\r\nnot a line\r\nB="d" # why\r\n')
    assert workspaces(home, A="e") == {"main": "/edc"}


@pytest.mark.parametrize(("generation", "found"), [(NEW, "/state/g/c"), (OLD, "/state/${G}/${C}")])
def test_dotenv_may_name_the_config_and_the_newer_generation_reads_more(home, generation, found):
    write(home.path / ".openclaw/.env", "OPENCLAW_CONFIG_PATH=~/alt/c.json\nS=state")
    write(home.path / ".config/openclaw/gateway.env", "S=g\nG=g")
    write(home.path / "alt/.env", "C=c")
    write(home.path / "alt/c.json", "{agents: {defaults: {workspace: '/${S}/${G}/${C}'}}}")
    assert workspaces(home, generation) == {"main": found}
    assert workspaces(home, OPENCLAW_CONFIG_PATH="~/none.json")["main"].endswith("/workspace")


def test_dotenv_may_name_the_state_folder(home):
    write(home.path / ".openclaw/.env", f"OPENCLAW_STATE_DIR={home.path}/alt")
    write(home.path / "alt/openclaw.json", "{agents: {list: [{id: 'a'}, {id: 'b'}]}}")
    assert workspaces(home, NEW) == {
        "a": f"{home.path}/alt/workspace",
        "b": f"{home.path}/alt/workspace-b",
    }


def test_a_profile_does_not_read_gateway_env(home):
    write(home.path / ".config/openclaw/gateway.env", "G=g")
    write(home.path / ".openclaw-p/openclaw.json", "{agents: {defaults: {workspace: '/${G}'}}}")
    assert workspaces(home, NEW, "p") == {"main": "/${G}"}


@pytest.mark.parametrize("is_in_settings", [False, True])
def test_an_mcp_server_finds_a_profile_as_the_manual_says(home, is_in_settings):
    write(home.path / ".openclaw-work/openclaw.json", "{agents: {entries: {coder: {}}}}")
    ws = home.workspace(".openclaw-work/workspace")
    env = {"HOME": str(home.path), "PATH": str(home.bin)}
    if is_in_settings:
        home.settings("openclaw: {profile: work}")
    else:
        env |= {"OPENCLAW_STATE_DIR": "~/.openclaw-work", "OPENCLAW_PROFILE": "work"}
    run("agent-todo", "add", "Found", "--agent", "coder", env=env, cwd="/")
    assert [task["title"] for task in ws.stored] == ["Found"]


def test_commands_follow_a_change_to_gateway_env(home):
    home.openclaw("{agents: {entries: {main: {workspace: '~/${G}'}}}}")
    for name in ("first", "second"):
        ws = home.workspace(name)
        write(home.path / ".config/openclaw/gateway.env", f"G={name}")
        todo("add", name, "--agent", "main")
        assert [task["title"] for task in ws.stored] == [name]


@pytest.mark.parametrize(
    "agents", ["null", "[]", "{list: 3}", "{list: [null, 'x']}", "{entries: {}}"]
)
def test_a_roster_of_the_wrong_shape_means_one_agent(home, agents):
    home.openclaw(f"{{agents: {agents}}}")
    assert list(workspaces(home)) == ["main"]


def test_a_config_saved_on_windows_reads_the_same(home):
    home.openclaw(
        b"\xef\xbb\xbf// \xd6\xd0\xce\xc4\r\n{agents: {list: [{id: 'a', workspace: '/a'}]}}\r\n"
    )
    assert workspaces(home) == {"a": "/a"}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"openclaw.json": ""}, "empty"),
        ({"openclaw.json": "{agents: {list: ["}, "cut short"),
        ({"openclaw.json": "{\na: 1\nb: 2}"}, "line 3"),
        ({"openclaw.json": "{}".encode("utf-16")}, "not UTF-8"),
        ({"openclaw.json": "[]"}, "not an object"),
        ({"openclaw.json": "[" * 100_000}, "deeply nested"),
        ({"openclaw.json": " " * 2_100_000}, "2 MiB"),
        ({"openclaw.json": "{$include: 'gone'}"}, "missing"),
        ({"openclaw.json": "{$include: 7}"}, "takes a path"),
        ({"openclaw.json": "{$include: '../x'}", "../x": "{}"}, "outside"),
        ({"openclaw.json": "{$include: 'a'}", "a": "{$include: 'openclaw.json'}"}, "leads back"),
        ({"openclaw.json": "{$include: 'a', b: 1}", "a": "[]"}, "must be an object"),
        (
            {"openclaw.json": "{$include: '0'}"}
            | {f"{n}": f"{{$include: '{n + 1}'}}" for n in range(11)},
            "10 levels",
        ),
        (
            {"openclaw.json": "{$include: '0'}", "8": "{}"}
            | {f"{n}": json.dumps({"$include": [f"{n + 1}"] * 50}) for n in range(8)},
            "10,000 files",
        ),
    ],
)
def test_a_bad_config_names_its_cause(home, files, cause):
    for name, content in files.items():
        write(home.openclaw_file.parent / name, content)
    with pytest.raises(BadFile, match=cause):
        workspaces(home)


def test_an_include_may_leave_the_folder_only_for_an_allowed_root(home):
    target = write(home.path / "shared/a.json5", "{agents: {list: [{id: 'a'}]}}")
    home.openclaw("{$include: 'link'}").with_name("link").symlink_to(target)
    with pytest.raises(BadFile, match="outside"):
        workspaces(home)
    assert list(workspaces(home, OPENCLAW_INCLUDE_ROOTS="~/shared")) == ["a"]


@pytest.mark.parametrize(
    ("printed", "document", "generation"),
    [
        ("OpenClaw 2026.9.6 (eb377ac)", {}, NEW),
        ("OpenClaw 2026.10.1", {}, NEW),
        ("OpenClaw 2027.1.0", {}, NEW),
        ("OpenClaw 2026.7.30", {"meta": {"lastTouchedVersion": "2026.9.6"}}, OLD),
        ("no idea", {"agents": {"entries": {}}}, NEW),
        (None, {"meta": {"lastTouchedVersion": "2026.8.0"}}, NEW),
        (None, {"agents": {"list": []}}, OLD),
    ],
)
def test_generation(home, printed, document, generation):
    program = str(home.program("openclaw", f"print({printed!r})")) if printed else ""
    assert generation_of(program, Config(document)) == generation


def test_a_syntax_error_is_placed_and_quotes_nothing(home):
    write(home.path / ".openclaw/openclaw.json", "{\n  token: hunter2\n}")
    with pytest.raises(BadFile, match=r"line 2: this is not JSON5 \(column 10\)\."):
        workspaces(home)
