"""Each parser that we wrote gives a result or one of our errors, whatever it is given.

Refusing everything must not pass, so each test also counts the inputs that were accepted.
"""

import json
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_todo_daemon.agents.discovery import load_config
from agent_todo_daemon.agents.registry import Origin
from agent_todo_daemon.cli.main import main
from agent_todo_daemon.core.task import DEFAULTS, STATUSES
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.parsing.steps import split_steps
from agent_todo_daemon.settings import SCHEMA
from agent_todo_daemon.workspace.heartbeat import BEGIN, END, MarkedText
from tests.support.home import write

in_a_home = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
)


class Tally(Counter):
    @contextmanager
    def attempt(self):
        try:
            yield
        except AgentTodoError:
            self["refused"] += 1
        else:
            self["accepted"] += 1

    def check(self):
        """Both outcomes must be common, or the inputs try only one side of the parser."""
        assert min(self["accepted"], self["refused"]) >= 5, self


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


def test_a_block_is_written_once_or_refused():
    block, tally = f"{BEGIN}\nours\n{END}", Tally()

    @given(joined(BEGIN, END, "`", "\n", "\r\n", "\r", "<!--", "-->", "\ufeff", "text"))
    def attempt(text):
        written = None
        with tally.attempt():
            written = MarkedText(text.encode(), "file").with_block(block)
        if written is not None:
            assert MarkedText(written, "file").blocks == [block]
            assert MarkedText(written, "file").with_block(block) == written

    attempt()
    tally.check()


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


def test_openclaws_config_and_its_includes(home):
    tally = Tally()

    @in_a_home
    @given(CONFIGS, CONFIGS, CONFIGS)
    def attempt(agents, entry, other):
        write(home.path / ".openclaw/other.json", json.dumps(other))
        for document in ({"agents": agents}, {"agents": {"list": [entry]}, "env": agents}, entry):
            text = json.dumps(document)
            home.openclaw(text)
            loaded = load_config(Origin.of_process())
            tally["refused" if loaded.faults else "accepted"] += 1
            if isinstance(document, dict) and not any(x in text for x in ("$include", "\\ud8")):
                assert loaded.faults == []
            assert loaded.faults or loaded.registry.default_id

    attempt()
    tally.check()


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
    "5m",
    "${A}",
    "2M",
]
ANY_SETTING = st.sampled_from(SETTING_TEXTS) | documents(SETTING_KEYS, SETTING_TEXTS)
GOOD_SETTINGS = [
    ("timezone", "UTC"),
    ("lease", "5m"),
    ("wake", ["my-agent"]),
    ("checks", {"tests": ["make"]}),
    ("workspace", "~/x"),
    ("password", "${A}"),
    ("web", {"listen": "a:1", "token": "#a"}),
]


def test_the_settings(home):
    tally = Tally()

    @in_a_home
    @given(st.sampled_from(GOOD_SETTINGS) | st.tuples(st.sampled_from(SETTING_KEYS), ANY_SETTING))
    def attempt(pair):
        key, value = pair
        accepted_before = tally["accepted"]
        for document in (
            {key: value},
            {"defaults": {key: value}},
            {"agents": {"x": {key: value}}},
            {"relay": {"url": "nats://a", key: value}},
        ):
            home.settings(json.dumps(document))
            # Nothing is easier to accept than a key with no value, so that is not counted.
            with (Tally() if value in (None, {}) else tally).attempt():
                assert load_config(Origin.of_process()).registry.default_id
        assert tally["accepted"] > accepted_before or pair not in GOOD_SETTINGS

    attempt()
    tally.check()


def test_a_tally_of_refusals_alone_fails():
    with pytest.raises(AssertionError):
        Tally(refused=100).check()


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


def test_a_queue_with_any_values_of_the_right_types_can_be_worked_on(ws):
    tallies = {"fail": Tally(), "done": Tally()}

    @in_a_home
    @given(st.lists(TASKS, min_size=1, max_size=3, unique_by=lambda task: task["id"]))
    def attempt(tasks):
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
        for verb, tally in tallies.items():
            exit_status = main(["--workspace", str(ws.path), verb, name])
            tally[{0: "accepted", 1: "refused"}[exit_status]] += 1
        listed = {task["id"] for task in ws("list", "--json").json}
        assert {task["id"] for task in tasks} <= listed

    attempt()
    for tally in tallies.values():
        tally.check()
