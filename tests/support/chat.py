"""A chat as the plugin reports it, for tests that have no real OpenClaw."""

import io
import json
import os
import re
from pathlib import Path
from unittest import mock

from agent_todo_daemon.chats.store import Chats
from agent_todo_daemon.digests import digest
from agent_todo_daemon.openclaw.chat_sessions import GUARD_METHOD
from agent_todo_daemon.paths import default_settings
from tests.support.gateway import Session
from tests.support.home import todo, wait_for, write

SWITCHED_ON = {
    "entries": {"agent-todo": {"enabled": True, "hooks": {"allowConversationAccess": True}}}
}


def chats_folder():
    return Path(Chats(default_settings()).folder)


def chat_event(event, status=0):
    data = event if isinstance(event, bytes) else json.dumps(event).encode()
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(data))):
        return todo("chat-event", status=status)


def id_in(text):
    return re.search(r"(?:/todo cancel|— agent-todo) (\w+)", text)[1]


class Room:
    def __init__(self, name="#one", agent="main", channel="irc", thread=""):
        self.agent = agent
        self.session = f"agent:{agent}:{channel}:group:{name}"
        place = {"channel": channel, "account": "default", "to": name, "thread": thread}
        self.route = {"id": digest(str(place))} | place

    def turn(self, request="Please look into it", sender="alice", **more):
        return {
            "id": os.urandom(8).hex(),
            "chat": self.route,
            "agent": self.agent,
            "session": self.session,
            "sender": sender,
            "sender_name": sender.title(),
            "request": request,
            "tools": ["read", "exec"],
            "limits": [],
        } | more

    def reply(self, text, turn=None, covered=False, jobs=(), **more):
        """End a turn with this text, and return what is added to it."""
        event = {"turn": turn or self.turn(), "reply": text, "covered": covered, "jobs": jobs}
        return chat_event({"type": "reply"} | event | more).out.strip()

    def promise(self, text="I'll check the logs and get back to you.", **turn):
        return id_in(self.reply(text, self.turn(**turn)))

    def in_turn(self, turn, workspace, *arguments, status=0):
        """Run a command as the agent's shell would during this turn."""
        write(chats_folder() / f"live-{digest(turn['session'])}.json", json.dumps(turn))
        with mock.patch.dict(os.environ, AGENT_TODO_SESSION=turn["session"]):
            return workspace(*arguments, status=status)

    def command(self, text="", sender="alice"):
        event = {"type": "command", "chat": self.route, "sender": sender, "text": text}
        return chat_event(event).out.strip()

    def answer(self, task, text, sender="alice"):
        event = {"type": "answer", "chat": self.route, "sender": sender, "task": task, "text": text}
        return chat_event(event).out.strip()


class ChatService:
    """Gives a stand-in gateway the plugin and `send`. `before` and `after` may raise or wait."""

    def __init__(self, gateway):
        self.sent = []
        self.before = self.after = lambda params: None
        self._gateway = gateway
        gateway.answers |= {"send": self._send, GUARD_METHOD: lambda _: {}}

    def heard(self, room):
        return [params["message"] for params in self.sent if params["to"] == room.route["to"]]

    def wait_for(self, room, count=1):
        wait_for(lambda: len(self.heard(room)) >= count, 60)
        return self.heard(room)

    def arrive(self, params):
        self.sent.append(params)
        row = {"role": "assistant", "model": "delivery-mirror", "content": []}
        session = self._gateway.sessions.setdefault(params.get("sessionKey", ""), Session())
        session.rows.append(row | {"idempotencyKey": params["idempotencyKey"]})

    def _send(self, params):
        self.before(params)
        self.arrive(params)
        self.after(params)
        return {"messageId": str(len(self.sent))}
