import os
import re
import sys

import pytest

from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.errors import BadFile
from agent_todo_daemon.settings import SCHEMA, load_settings
from tests.support.home import ROOT, run, todo

EXAMPLE = ROOT / "config" / "config.example.yaml"
CLEAN = "timezone: Asia/Shanghai\ndefaults:\n  active_hours: '09:00-22:30'\n  heartbeat: 'off'\n"


def load(home, content):
    return load_settings(str(home.settings(content)))


def test_the_example_shows_every_key_with_its_default():
    settings = load_settings(str(EXAMPLE))
    assert settings.defaults == {name: getattr(Policy, name) for name in settings.defaults}
    assert set(settings.defaults) >= set(SCHEMA["defaults"])


def test_the_examples_commented_lines_work_too(home):
    text = re.sub(r"(?m)^( *)# (?= *[a-z_]+:( |$))", r"\1", EXAMPLE.read_text(encoding="utf-8"))
    settings = load(home, text)
    assert settings.workspaces == {"notes": f"{home.path}/notes"}
    assert settings.policy_for("writer").claim_on_change is False
    assert all(re.search(rf"(?m)^{key}:", text) for key in SCHEMA)


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        "---\n# 设置\n" + CLEAN + "agents:\nlanguage: ~\n",
        "Timezone: asia/shanghai\nDEFAULTS: {active_hours: 9:00 - 22:30, heartbeat: Off}",
        "timezone: Asia/Shanghai\ndefaults: {active_hours: 9～22：30, heartbeat: false}",
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(home, content):
    assert load(home, content) == load(home, CLEAN)


def test_an_agent_overrides_the_defaults_and_may_merge_anothers_keys(home):
    text = "defaults: {schedule: '@daily'}\nagents:\n  a: &a {enabled: no}\n  b: {<<: *a, workspace: w}"
    settings = load(home, text)
    assert vars(settings.policy_for("b")) == {"schedule": "@daily", "enabled": False}
    assert settings.workspaces == {"b": str(home.settings_file.with_name("w"))}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (
            "defaults:\n  shedule: x",
            "line 2, defaults.shedule: There is no such key. Did you mean schedule?",
        ),
        ("schedule: '@daily'", "Did you mean defaults.schedule?"),
        ("agents: {a: {zzz: 1}}", "agents.a.zzz: There is no such key. The keys here are"),
        ("defaults:\n  schedule: */5 * * * *", "Quote a value"),
        ("defaults:\n  schedule: @daily", "Quote a value"),
        ("defaults:\n\tschedule: x", "not tabs"),
        ("defaults: {schedule: 61 * * * *}", "defaults.schedule: '61 * * * *' is not a schedule"),
        ("defaults: {active_hours: 9am}", "defaults.active_hours"),
        ("defaults: {active_hours: 9-25}", "not a span"),
        ("defaults: {claim_on_change: maybe}", "Use true or false"),
        ("defaults: {heartbeat: often}", "Use one of auto"),
        ("defaults: {inbox: ../x}", "inside the workspace"),
        ("defaults: {inbox: .agent-todo/tasks.json}", "would overwrite"),
        ("defaults: {inbox: [a]}", "single value"),
        ("defaults: {wake: my-agent --once}", "as a list of arguments"),
        ("defaults: {wake: []}", "as a list of arguments"),
        ("defaults: {lease: 30}", "a number and a unit"),
        ("defaults: {lease: 0s}", "at least 1s"),
        ("defaults: {max_attempts: 0}", "whole number"),
        ("defaults: {max_wakes_per_hour: many}", "whole number"),
        ("alerts: [me@example.org]", "Entry 1 is not a URL"),
        ("defaults: 3", "key: value"),
        ("language：zh", "plain colon"),
        ("language: fr", "Use one of en, zh"),
        ("language: en\nlanguage: zh", "line 2, language: It is given twice"),
        ("timezone: Asia/Shangai", "such as Asia/Shanghai"),
        ("timezone: ../../etc/passwd", "not a time zone"),
        ("openclaw: {profile: ../x}", "profile's name"),
        ("# 设置".encode("gbk"), "Save it as UTF-8"),
        pytest.param("[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 1_100_000, "1 MiB", id="large"),
    ],
)
def test_a_wrong_setting_names_the_file_the_key_and_the_remedy(home, content, said):
    with pytest.raises(BadFile) as caught:
        load(home, content)
    assert str(home.settings_file) in str(caught.value)
    assert said in str(caught.value)


def test_config_check(home):
    home.agents("writer")
    home.settings("agents: {writter: {enabled: false}}")
    assert "agents.writter: there is no such agent" in todo("config", "check").err
    home.settings("langauge: zh")
    assert "Did you mean language?" in todo("config", "check", status=1).err
    assert "does not exist" in todo("config", "check", "--config", "nope.yaml", status=1).err


def test_a_path_that_the_locale_cannot_hold_is_named(home):
    legacy = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    status = 0 if sys.platform == "darwin" else 1  # File names are always UTF-8 there.
    home.openclaw("{agents: {list: [{id: 'main', workspace: '~/主'}]}}")
    assert status == ("UTF-8 locale" in run("agent-todo", "agents", "list", env=legacy).err)
    home.settings("agents: {notes: {workspace: ~/笔记}}")
    assert status == ("UTF-8 locale" in run("agent-todo", "list", env=legacy, status=status).err)
