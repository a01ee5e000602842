import os
import re
import sys
from datetime import datetime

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
    text = EXAMPLE.read_text(encoding="utf-8")
    assert [key for key in SCHEMA["defaults"] if not re.search(f"(?m)^  (# )?{key}:", text)] == []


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
        ("```yaml\nmax_runs: 1\n```", "three backticks"),
        ("language: en\nmax_runs:\u00a01\ndigest: off", "no-break"),
        ("defaults:\n  lease: 1h\n  max_attempts:\u30002\n", "full-width"),
        ("relay: {url: 'nats://u:p@broker:port'}", "relay.url: This is not a usable address"),
        ("forum: {url: 'http://:8080'}", "forum.url: This is not a usable address"),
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
        ("defaults: {run: my-agent --print}", "defaults.run: This is not a command"),
        ("defaults: {run: [a], wake: [b]}", "defaults: `run` and `wake`"),
        ("agents: {a: {run: [a], wake: openclaw}}", "agents.a: `run` and `wake`"),
        ("defaults: {session: chat}", "Use one of task, main"),
        ("defaults: {checks: [make]}", "key: value"),
        ("defaults: {checks: {tests: make test}}", "defaults.checks.tests: This is not a command"),
        ("defaults: {checks: {tests: }}", "defaults.checks.tests: This is not a command"),
        ("defaults: {checks: {'a b': [x]}}", "name is not usable"),
        ("agents: {a: {always_check: [lint]}}", "agents.a.always_check: there is no check named"),
        *[
            (f"defaults:\n  max_tokens_per_day: {typed}", "not a number of tokens")
            for typed in ("0", "-1", "1,5M", "1.000", "1.0005k", "1000000000001", "lots")
        ],
        ("max_runs: 0", "whole number"),
        ("digest: evenings", "not a schedule"),
        ("alerts: ['openclaw:telegram']", "Entry 1 is not a URL or a chat"),
        ("alerts: ['json://a', 'openclaw://telegram/42']", "Entry 2 is not a URL or a chat"),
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


@pytest.mark.parametrize(
    ("typed", "tokens"),
    [
        ("500k", 500_000),
        ("2M", 2_000_000),
        ("1.5 m", 1_500_000),
        ("1_000_000", 10**6),
        ("1,000,000", 10**6),
        ("1000000000000", 10**12),
        ("null", 0),
    ],
)
def test_an_agents_budget_replaces_the_default_one(home, typed, tokens):
    text = f"defaults: {{max_tokens_per_day: 7}}\nagents:\n  a:\n    max_tokens_per_day: {typed}"
    assert load(home, text).policy_for("a").max_tokens_per_day == tokens


def test_an_agents_own_way_to_start_replaces_the_default_one(home):
    settings = load(home, "defaults: {run: [./r, -p]}\nagents: {a: {wake: [w]}, b: {wake: auto}}")
    assert settings.policy_for(None).run_command == (str(home.settings_file.with_name("r")), "-p")
    a, b = map(settings.policy_for, "ab")
    assert (a.wake, a.wake_command, a.run_command, b.run_command) == ("command", ("w",), (), ())

    settings = load(home, "defaults: {wake: [w]}\nagents: {a: {run: [r]}, b: {run: [r], wake: no}}")
    a, b = map(settings.policy_for, "ab")
    assert (a.wake, a.wake_command, a.run_command, b.wake) == ("auto", (), ("r",), "off")


def test_an_agents_checks_are_added_to_the_default_ones(home):
    settings = load(
        home,
        "defaults: {checks: {tests: [make, test], lint: [ruff]}, always_check: tests}\n"
        "agents: {a: {checks: {tests: [tox], Docs: [mkdocs]}, always_check: [lint, Docs]}, b: {always_check: []}}",
    )
    a, b, other = map(settings.policy_for, "abc")
    assert a.check_commands == {"tests": ("tox",), "lint": ("ruff",), "Docs": ("mkdocs",)}
    assert (a.check_names, b.check_names) == (["tests", "lint", "Docs"], ["tests", "lint"])
    assert (a.always_check, b.always_check, other.always_check) == (["lint", "Docs"], [], ["tests"])


def test_the_keys_for_the_whole_fleet(home):
    settings = load(home, "max_runs: 2\ndigest: '@daily'\nalerts: [OpenClaw:Discord:channel:A1]")
    assert (settings.max_runs, settings.digest) == (2, "@daily")
    assert settings.alerts == ("openclaw:discord:channel:A1",)
    assert (load(home, "digest: null").digest, load(home, "digest: off").max_runs) == ("", 4)


@pytest.mark.parametrize(
    ("ours", "openclaws", "offset"),
    [
        ("# none", "'Asia/Shanghai'", "+08:00"),
        ("# none", "' asia/tokyo '", "+09:00"),
        ("timezone: Asia/Kolkata", "'Asia/Shanghai'", "+05:30"),
        ("# none", "'Mars/Olympus'", None),
        ("# none", "8", None),
    ],
)
def test_openclaws_time_zone_comes_before_the_systems(home, ours, openclaws, offset):
    home.settings(ours)
    home.openclaw(f"{{agents: {{defaults: {{userTimezone: {openclaws}}}}}}}")
    task = todo("add", "Call", "--deadline", "2099-01-05 14:00", "--json").json
    typed = datetime.fromisoformat(f"2099-01-05T14:00{offset or ''}").astimezone()
    assert datetime.fromisoformat(task["deadline"]) == typed


def test_a_time_zone_of_openclaws_that_does_not_exist_is_named_if_it_matters(home):
    home.openclaw("{agents: {defaults: {userTimezone: 'Asia/Shanghia'}}}")
    assert "Use a name such as Asia/Shanghai" in todo("config", "check").err
    home.settings("timezone: UTC")
    assert todo("config", "check").err == ""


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
