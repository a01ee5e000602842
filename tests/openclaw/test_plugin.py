"""The plugin, also across a restart of the gateway, in a stand-in that calls its hooks."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from agent_todo_daemon.digests import digest
from agent_todo_daemon.openclaw.plugin_setup import plugin_files
from tests.real_openclaw.gateway import NEW, OLD
from tests.support.home import ROOT, run, write
from tests.support.programs import require_program

NODE = shutil.which("node")
HOST = Path(__file__).with_name("plugin-host.mjs")
SESSION = {"sessionKey": "agent:main:main", "agentId": "main", "channel": "telegram"}
RECOVERY = {"kind": "internal_system", "sourceTool": "main_session_restart_recovery"}
PROMISE = "I'll check and get back to you."


class Plugin:
    """Each call is a new gateway. It returns the events that agent-todo was given meanwhile."""

    def __init__(self, folder):
        self.chats, self._folder, self._told = folder / "chats", folder, folder / "told"
        record = f"import sys; print(sys.stdin.read(), file=open({str(self._told)!r}, 'a'))"
        installation = {"command": [sys.executable, "-c", record], "variables": {}}
        for name, content in plugin_files(installation | {"chats": str(self.chats)}).items():
            write(folder / name, content)

    def __call__(self, *calls, config=None, version=NEW):
        write(self._told, "")
        life = {"folder": str(self._folder), "config": config or {}, "calls": calls}
        life["version"] = version
        assert run(NODE, HOST, json.dumps(life)).err == ""
        return [json.loads(line) for line in self._told.read_text().splitlines()]


@pytest.fixture
def plugin(tmp_path):
    require_program(NODE, "node")
    return Plugin(tmp_path / "plugin")


def arrives(sender):
    context = {"channelId": "telegram", "conversationId": sender, "senderId": sender}
    return "before_dispatch", {"content": f"{sender} asks"}, SESSION | context


def begins(sender, **more):
    context = SESSION | {"trigger": "user", "senderId": sender, "runId": sender} | more
    return "before_prompt_build", {"prompt": f"{sender} asks"}, context


def offers(*tools):
    return "llm_input", {"tools": [{"name": name} for name in tools]}, SESSION


def ends(reason="stop"):
    reply = {"role": "assistant", "content": PROMISE, "stopReason": reason}
    return "agent_end", {"success": reason != "aborted", "messages": [reply]}, SESSION


def settles(phase="error", **data):
    """OpenClaw has made its last attempt at Ann's turn."""
    data |= {"phase": phase, "executionSettled": True}
    return "agent_event", {"runId": "ann", "stream": "lifecycle", "data": data}, {}


RESUMES = ("before_prompt_build", {"prompt": "Go on"}, SESSION | {"inputProvenance": RECOVERY})
RESUMED = (RESUMES, offers("read", "exec"), ends())


@pytest.mark.parametrize("last", [(), (ends("aborted"),)], ids=["killed", "stopped"])
@pytest.mark.parametrize("restarts", [1, 2])
def test_a_resumed_turn_reports_its_promise_with_no_more_tools_than_it_had(plugin, last, restarts):
    plugin(arrives("ann"), begins("ann"), offers("read", "write"), arrives("bob"), *last)
    for _ in range(restarts - 1):
        plugin(RESUMES)
    (told,) = plugin(*RESUMED)
    turn = told["turn"]
    assert (told["reply"], turn["request"], turn["tools"]) == (PROMISE, "ann asks", ["read"])
    assert (turn["chat"]["to"], turn["sender"]) == ("ann", "ann")
    assert list(plugin.chats.iterdir()) == []


@pytest.mark.parametrize(
    ("config", "tools"),
    [({}, ["read", "exec"]), ({"channels": {"irc": {"toolsBySender": {"bob": {}}}}}, None)],
)
def test_a_turn_that_never_reached_the_model_gets_tools_only_if_senders_are_alike(
    plugin, config, tools
):
    plugin(arrives("ann"))
    (told,) = plugin(*RESUMED, config=config)
    assert told["turn"]["tools"] == tools


@pytest.mark.parametrize(
    "before",
    [
        (arrives("ann"), arrives("bob")),
        (arrives("ann"), begins("ann"), offers("read"), ends()),
        (arrives("ann"), begins("ann"), offers("read"), ends("error"), settles()),
    ],
    ids=["two chats", "answered", "failed"],
)
def test_a_resumed_turn_is_not_given_to_a_chat_that_may_not_be_its_own(plugin, before):
    plugin(*before)
    assert plugin(*RESUMED) == []


def uses(tool, **params):
    return "after_tool_call", {"toolName": tool, "params": params}, SESSION


@pytest.mark.parametrize(
    ("call", "earlier", "last"),
    [
        (uses("message", action="send", message="Second"), [], ["First", "Second"]),
        (uses("message", action="send", text="Second"), [], ["First", "Second"]),
        (uses("message", action="send", message="", caption="Second"), [], ["First", "Second"]),
        (uses("message", channel="", target="", message="Second"), [], ["First", "Second"]),
        (uses("message", action="send", message="Second", dryRun=True), [], ["First"]),
        (uses("message", action="react", emoji="👍"), [], ["First"]),
        (uses("message", action="send", target="bob", message="Secret"), ["First"], []),
        (uses("write", path="MEMORY.md"), ["First"], []),
    ],
    ids=["second", "alias", "caption", "blanks", "dry run", "reaction", "other chat", "work"],
)
def test_nothing_that_a_tool_sent_to_the_chat_is_forgotten(plugin, call, earlier, last):
    first = uses("message", action="send", message="First")
    (told,) = plugin(arrives("ann"), begins("ann"), offers("read"), first, call, ends())
    assert told["earlier"].split() == earlier
    assert told["reply"].split("\n\n") == [*last, PROMISE]


SENT = "I'll look into it."
SENDS = (uses("message", action="send", message=SENT), uses("read", path="log"))
AT_WORK = (arrives("ann"), begins("ann"), offers("read"), *SENDS)
MINUTES_PASS = ("minutes_pass", {}, {})
RESTARTS = (
    ends("aborted"),
    settles("end", aborted=True, stopReason="restart"),
    ("gateway_start", {}, {}),
)


def stops(chat):
    context = {"channelId": "telegram", "conversationId": chat}
    return "message_received", {"content": "/stop"}, context


def words_in(events):
    return [(each["turn"]["request"], each["earlier"], each["reply"]) for each in events]


@pytest.mark.parametrize(
    ("version", "then"),
    [
        (NEW, [ends("error"), settles()]),
        (NEW, [ends("error"), begins("ann"), ends("error"), settles("end")]),
        (NEW, [ends("error"), begins("ann"), settles()]),
        (NEW, [ends("aborted"), settles(aborted=True, stopReason="timeout")]),
        (NEW, [ends("aborted"), arrives("bob"), begins("bob")]),
        (OLD, [ends("error"), begins("ann", runId=None), ends("error"), MINUTES_PASS]),
        (NEW, [*RESTARTS, MINUTES_PASS]),
        (OLD, [ends("aborted"), MINUTES_PASS]),
        (OLD, [stops("bob"), ends("aborted"), MINUTES_PASS]),
        (OLD, [ends("error"), begins("", trigger="heartbeat"), MINUTES_PASS]),
    ],
)
def test_what_a_turn_sent_before_it_failed_for_good_counts_once(plugin, version, then):
    assert words_in(plugin(*AT_WORK, *then, version=version)) == [("ann asks", "", SENT)]
    assert plugin(MINUTES_PASS, version=version) == []


@pytest.mark.parametrize(
    ("version", "between"),
    [
        (NEW, [ends("error"), MINUTES_PASS, begins("ann")]),
        (NEW, [settles("end")]),
        (NEW, [*RESTARTS, RESUMES, MINUTES_PASS]),
        (OLD, [ends("error"), begins("ann", runId=None), MINUTES_PASS]),
    ],
    ids=["retried", "its end is told late", "restarted within the process", "retried on the old"],
)
def test_a_turn_that_goes_on_is_reported_only_at_its_end(plugin, version, between):
    told = plugin(*AT_WORK, *between, ends(), MINUTES_PASS, version=version)
    assert words_in(told) == [("ann asks", SENT, PROMISE)]


def test_a_second_attempt_is_not_taken_for_the_turn_of_a_later_message(plugin):
    name, _, context = arrives("ann")
    again = ("before_prompt_build", {"prompt": "Continue"}, begins("ann")[2])
    told = plugin(*AT_WORK, (name, {"content": "And this"}, context), ends("error"), again, ends())
    assert words_in(told) == [("ann asks", SENT, PROMISE)]


@pytest.mark.parametrize(
    ("version", "then"),
    [
        (NEW, [ends("aborted"), settles(aborted=True, stopReason="aborted")]),
        (OLD, [stops("ann"), ends("aborted")]),
    ],
)
def test_a_turn_that_a_person_stopped_makes_no_task(plugin, version, then):
    assert plugin(*AT_WORK, *then, MINUTES_PASS, version=version) == []
    assert plugin(MINUTES_PASS, version=version) == []


def test_a_resumed_turn_remembers_what_it_sent_before_the_restart(plugin):
    assert plugin(*AT_WORK) == []
    told = plugin(RESUMES, MINUTES_PASS, offers("read"), ends())
    assert words_in(told) == [("ann asks", SENT, PROMISE)]


@pytest.mark.parametrize("version", [NEW, OLD])
def test_what_a_turn_sent_counts_if_the_next_gateway_does_not_resume_it(plugin, version):
    assert plugin(*AT_WORK, version=version) == []
    (told,) = plugin(MINUTES_PASS, version=version)
    turn = told["turn"]
    assert (told["reply"], turn["chat"]["to"], turn["agent"]) == (SENT, "ann", "main")
    assert (turn["tools"], turn["limits"]) == (["read"], [])
    assert list(plugin.chats.iterdir()) == []


@pytest.mark.parametrize(("name", "sent"), [("open-turn", ""), ("open-turn-sent", SENT)])
def test_each_stored_form_of_an_open_turn_is_resumed(plugin, name, sent):
    stored = (ROOT / "tests" / "formats" / f"{name}.json").read_bytes()
    write(plugin.chats / f"open-{digest(SESSION['sessionKey'])}.json", stored)
    (told,) = plugin(*RESUMED)
    assert (told["earlier"], told["reply"], told["turn"]["tools"]) == (sent, PROMISE, ["read"])
