"""Each parser that we wrote gives a result or one of our errors, whatever it is given."""

import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_todo_daemon.agents.discovery import load_config
from agent_todo_daemon.agents.registry import Origin
from agent_todo_daemon.core.task import DEFAULTS, STATUSES
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.parsing.steps import split_steps
from agent_todo_daemon.settings import SCHEMA
from agent_todo_daemon.workspace.heartbeat import BEGIN, END, MarkedText
from tests.support.home import todo, write

in_a_home = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
)


def joined(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=25).map("".join)


def documents(keys, texts):
    leaves = (
        st.none() | st.booleans() | st.integers() | st.sampled_from(texts) | st.text(max_size=3)
    )
    return st.recursive(
        leaves,
        lambda inner: (
            st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(keys), inner, max_size=4)
        ),
        max_leaves=12,
    )


@given(joined(*";；\"'`“”‘’「」\\ a"))
def test_steps_lose_nothing_but_separators_and_spaces(text):
    def kept(words):
        return [c for c in words if c not in ";；" and not c.isspace()]

    assert kept("".join(split_steps(text))) == kept(text)


@given(joined(BEGIN, END, "`", "\n", "\r\n", "\r", "<!--", "-->", "\ufeff", "text"))
def test_a_block_is_written_once_or_refused(text):
    block = f"{BEGIN}\nours\n{END}"
    with suppress(AgentTodoError):
        written = MarkedText(text.encode(), "file").with_block(block)
        assert MarkedText(written, "file").blocks == [block]
        assert MarkedText(written, "file").with_block(block) == written


@pytest.mark.parametrize("piece", ['"', "'a' ", "“", ";", "\\'", "`"])
def test_a_megabyte_of_one_mark_is_split(piece):
    assert len(split_steps(piece * (1_000_000 // len(piece)))) <= 1


@pytest.mark.parametrize("piece", ["<!-- ", "<!--agent-todo:", f"{BEGIN}{END}", "\r"])
def test_the_largest_heartbeat_file_of_one_mark_is_read(piece):
    text = MarkedText((piece * (4_000_000 // len(piece))).encode(), "file")
    assert len(MarkedText(text.with_block(f"{BEGIN}{END}"), "file").blocks) == 1


CONFIG_KEYS = "$include agents list entries defaults workspace id default env vars identity name ownership systemAgent agentId meta lastTouchedVersion"
CONFIG_TEXTS = [
    "other.json",
    "openclaw.json",
    "../x",
    "~",
    "${A}",
    "$${A}",
    "explicit",
    "\0",
    "\ud800",
    "/",
    "2026.9",
]
CONFIGS = documents(CONFIG_KEYS.split(), CONFIG_TEXTS)


@in_a_home
@given(CONFIGS, CONFIGS, CONFIGS)
def test_openclaws_config_and_its_includes(home, agents, entry, other):
    write(home.path / ".openclaw/other.json", json.dumps(other))
    for document in ({"agents": agents}, {"agents": {"list": [entry]}, "env": agents}, entry):
        home.openclaw(json.dumps(document))
        fleet = load_config(Origin.of_process())
        assert fleet.faults or fleet.registry.default_id


SETTING_KEYS = [*SCHEMA, *SCHEMA["defaults"], *SCHEMA["relay"], "workspace", "listen", "<<"]
SETTING_TEXTS = [
    "* * * * *",
    "1e999d",
    "off",
    "nats://a",
    "http://[",
    "a:1",
    "\ud800",
    "25:00-1",
    "UTC",
    "~x",
]


@in_a_home
@given(st.sampled_from(SETTING_KEYS), documents(SETTING_KEYS, SETTING_TEXTS))
def test_the_settings(home, key, value):
    for document in ({key: value}, {"defaults": {key: value}}, {"agents": {"x": {key: value}}}):
        home.settings(json.dumps(document))
        with suppress(AgentTodoError):
            assert load_config(Origin.of_process()).registry.default_id


IDS = st.sampled_from(["aaaa", "bbbb", "cccc"])
TIMES = [datetime(year, 1, 1, tzinfo=UTC).isoformat() for year in (1, 1970, 2020, 9999)]
TEXTS = (
    st.sampled_from(
        [*TIMES, *STATUSES, "9999-12-31T23:59:59-23:00", "0001-01-01", "@daily", "x", "\ud800"]
    )
    | IDS
)
VALUES = {
    str: TEXTS,
    bool: st.booleans(),
    int: st.sampled_from([0, 1, 2**53]),
    tuple: st.lists(IDS, max_size=2),
}
FIELDS = {
    name: VALUES[type(value)]
    for name, value in DEFAULTS.items()
    if name not in ("id", "priority", "status")
}
FIELDS["history"] = st.lists(
    st.dictionaries(st.sampled_from(["at", "event", "note"]), TEXTS | st.just([])), max_size=2
)
TASKS = st.fixed_dictionaries({"id": IDS, "status": st.sampled_from(STATUSES)}, optional=FIELDS)


@in_a_home
@given(st.lists(TASKS, min_size=1, max_size=3, unique_by=lambda task: task["id"]))
def test_a_queue_with_any_values_of_the_right_types_can_be_worked_on(ws, tasks):
    ws.store(*tasks)
    name = tasks[0]["id"]
    for arguments in (
        ["status"],
        ["list"],
        ["why", name],
        ["show", name],
        ["report", name],
        ["add", "x"],
        ["start"],
    ):
        ws(*arguments)
    for verb in ("fail", "done"):
        with suppress(AssertionError):  # It may be refused.
            ws(verb, name)
    assert {task["id"] for task in tasks} <= {
        task["id"] for task in todo("list", "--workspace", ws.path, "--json").json
    }
