import json
import os
import re
from datetime import datetime

import pytest

from agent_todo_daemon.cli.arguments import COMMANDS, EVERYWHERE
from agent_todo_daemon.settings import SCHEMA
from tests.support.home import ROOT, SCRIPTS, run, todo, wait_for

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def section(name, heading):
    return text_of(name).partition(f"## {heading}\n")[2].partition("\n## ")[0]


def shell(script):
    return run("bash", "-ec", script, env=os.environ | {"PATH": f"{SCRIPTS}:{os.defpath}"})


@pytest.mark.parametrize(
    ("page", "heading", "title", "step"),
    [
        ("README.md", "A first task", "Write the release notes", "build"),
        ("README.zh.md", "第一个任务", "写发布说明", "构建"),
    ],
)
def test_the_readmes_walk_through(home, page, heading, title, step):
    home.daemon()
    ws = home.workspace(".local/share/agent-todo/workspace")
    adding, finishing, planning = blocks(section(page, heading), "sh")
    add, look = adding.splitlines()
    shell(add)
    wait_for(lambda: "EXECUTE_NOW" in ws.inbox)
    assert f"title: {title}" in shell(look).out
    assert "CHANGES.md" in shell(finishing).out
    assert "The daemon is running" in shell(planning).out
    wait_for(lambda: f"next_action: {step}" in ws.inbox)


@pytest.mark.parametrize("page", ["README.md", "README.zh.md"])
def test_the_readmes_promise_is_kept_in_ten_minutes(page):
    reply = re.search("agent   (.*)", text_of(page))[1]
    (task,) = todo("capture", reply, "--json").json
    due, made = (datetime.fromisoformat(task[name]) for name in ("not_before", "created_at"))
    assert round((due - made).total_seconds() / 60) == 10


def test_the_python_example():
    exec(*blocks(text_of("docs/commands.md"), "python"), {})
    assert todo("list", "--json").json[0]["tags"] == ["ops"]


def test_each_example_of_settings_is_valid(home, monkeypatch):
    examples = [block for page in PAGES for block in blocks(text_of(page), "yaml")]
    assert len(examples) >= 4
    for example in examples:
        for name in re.findall(r"\$\{(\w+)\}", example):
            monkeypatch.setenv(name, "a-long-secret-0123456789")
        home.settings(example)
        todo("config", "check")


def test_the_mcp_entry_names_a_command():
    (entry,) = json.loads(*blocks(text_of("docs/commands.md"), "json"))["mcpServers"].values()
    assert entry["args"][0] in COMMANDS


def test_every_command_is_in_the_manual():
    commands = text_of("docs/commands.md")
    assert [name for name in COMMANDS if not re.search(f"`{name}[ `]", commands)] == []


def test_every_flag_is_in_the_manual():
    written = set(re.findall(r"--[a-z-]+", text_of("docs/commands.md")))
    arguments = [*EVERYWHERE, *(each for c in COMMANDS.values() for each in c.arguments)]
    assert {name for name, _ in arguments if name.startswith("--")} - written == set()


def keys_of(schema, prefix=""):
    for name, rule in schema.items():
        if isinstance(rule, dict) and name != "defaults":
            yield from keys_of(rule, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}.ID" if name == "agents" else prefix + name


def keys_explained_in(text):
    """Return the keys in the first cell of each row that has a default or a meaning."""
    rows = re.findall(r"(?m)^\| (`[^|]*)\|.*\w.*\|$", text)
    return sorted(key for cell in rows for key in re.findall("`([^`]+)`", cell))


def test_the_tables_of_settings_hold_every_key_and_no_other():
    top, _, rest = text_of("docs/settings.md").partition("## For each agent\n")
    assert keys_explained_in(top) == sorted(keys_of(SCHEMA))
    assert keys_explained_in(rest.partition("\n## ")[0]) == sorted(keys_of(SCHEMA["agents"].each))


def test_a_key_in_prose_or_in_an_empty_row_is_not_explained():
    assert keys_explained_in("Set `lease`.\n| `wake` | | |\n| `run` | | See `inbox` |") == ["run"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(path), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
