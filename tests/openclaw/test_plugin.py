"""The plugin, also across a restart of the gateway, in a stand-in that calls its hooks."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from agent_todo_daemon.openclaw.plugin_setup import plugin_files
from tests.support.home import run, write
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

    def __call__(self, *calls, config=None):
        write(self._told, "")
        life = {"folder": str(self._folder), "config": config or {}, "calls": calls}
        assert run(NODE, HOST, json.dumps(life)).err == ""
        return [json.loads(line) for line in self._told.read_text().splitlines()]


@pytest.fixture
def plugin(tmp_path):
    require_program(NODE, "node")
    return Plugin(tmp_path / "plugin")


def arrives(sender):
    context = {"channelId": "telegram", "conversationId": sender, "senderId": sender}
    return "before_dispatch", {"content": f"{sender} asks"}, SESSION | context


def begins(sender):
    context = SESSION | {"trigger": "user", "senderId": sender}
    return "before_prompt_build", {"prompt": f"{sender} asks"}, context


def offers(*tools):
    return "llm_input", {"tools": [{"name": name} for name in tools]}, SESSION


def ends(reason="stop"):
    reply = {"role": "assistant", "content": PROMISE, "stopReason": reason}
    return "agent_end", {"success": reason == "stop", "messages": [reply]}, SESSION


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
        (arrives("ann"), begins("ann"), offers("read"), ends("error")),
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
        (uses("message", action="react", emoji="👍"), [], ["First"]),
        (uses("message", action="send", target="bob", message="Secret"), ["First"], []),
        (uses("write", path="MEMORY.md"), ["First"], []),
    ],
    ids=["second message", "reaction", "other chat", "work"],
)
def test_nothing_that_a_tool_sent_to_the_chat_is_forgotten(plugin, call, earlier, last):
    first = uses("message", action="send", message="First")
    (told,) = plugin(arrives("ann"), begins("ann"), offers("read"), first, call, ends())
    assert told["earlier"].split() == earlier
    assert told["reply"].split("\n\n") == [*last, PROMISE]
