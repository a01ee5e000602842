"""A real gateway that is on IRC and Telegram, and a model whose answers each test scripts."""

import json
import shutil
import time
from dataclasses import dataclass

from tests.real_openclaw import irc, telegram
from tests.real_openclaw.gateway import NEW, Gateway
from tests.real_openclaw.model import _OPENCLAWS_OWN, Model, _Handler, _text_of
from tests.support.home import ROOT, wait_for, write
from tests.support.script import Refuse

PATIENCE = 180
IRC_VERSION = "2026.9.5"
IRC_CACHE = ROOT / ".openclaw-test" / f"irc-{IRC_VERSION}"
OWNER, GUEST, GROUP = 42, 43, -1001
NO_SHELL = {"deny": ["exec"]}
ROOMS = {
    "#one": {},
    "#two": {"requireMention": False},
    "#locked": {"tools": NO_SHELL},
    "#mixed": {"toolsBySender": {"name:bob": NO_SHELL}},
}


@dataclass
class Request:
    """One call of the model. `results` are those of the tools that this turn has used so far."""

    at: float
    prompt: str
    results: list
    tools: list
    everything: str


class ChatModel(Model):
    """`answer` is given each `Request`, and returns a text, a `Refuse`, or a tool and its input."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _ScriptedHandler
        self.answer = lambda request: "NO_REPLY"


class _ScriptedHandler(_Handler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        every = [(message["role"], _text_of(message)) for message in body["messages"]]
        said = [(role, text) for role, text in every if not text.startswith(_OPENCLAWS_OWN)]
        last = max(number for number, (role, _) in enumerate(said) if role == "user")
        request = Request(
            at=time.time(),
            prompt=said[last][1],
            results=[text for role, text in said[last:] if role == "tool"],
            tools=[tool["function"]["name"] for tool in body.get("tools", [])],
            everything="\n".join(text for _, text in every),
        )
        self.server.requests.append(request)
        answer = self.server.answer(request)
        if isinstance(answer, Refuse):
            self._refuse(answer)
            return
        if isinstance(answer, str):
            self._stream({"content": answer}, "stop")
            return
        function = {"name": answer[0], "arguments": json.dumps(answer[1])}
        call = {"index": 0, "id": f"call{time.time_ns()}", "type": "function"}
        self._stream({"tool_calls": [call | {"function": function}]}, "tool_calls")


class ChatGateway(Gateway):
    """Alice and Bob are in every room of `ROOMS`. On Telegram, `OWNER` owns the agent."""

    def __init__(self, version, home, model):
        super().__init__(version, home, model)
        self.amend(plugins={"slots": {"memory": "none"}})
        if version == NEW:
            self._install_irc()
        self.irc = irc.IrcServer(home)
        self.telegram = telegram.Telegram()
        self.alice, self.bob = (irc.Person(self.irc, nick, ROOMS) for nick in ("alice", "bob"))
        self.amend(
            commands={
                "ownerAllowFrom": [f"telegram:{OWNER}"],
                "allowFrom": {"telegram": [str(OWNER)], "irc": ["alice!~alice@127.0.0.1"]},
            },
            channels={"irc": self._irc_channel(), "telegram": self._telegram_channel()},
        )

    @property
    def config(self):
        return json.loads(self.config_file.read_text())

    def amend(self, **sections):
        write(self.config_file, json.dumps(self.config | sections))

    def amend_running(self, **sections):
        """The older generation needs a restart for most sections."""
        if self.version == NEW:
            reloads = self.log.count("reload applied")
            self.amend(**sections)
            wait_for(lambda: self.log.count("reload applied") > reloads, PATIENCE)
        else:
            self.kill()
            self.amend(**sections)
            self.start()

    def start(self):
        wait_for(lambda: not self.alice.sees(irc.BOT))
        polls = self.telegram.polls
        super().start()
        wait_for(lambda: self.alice.sees(irc.BOT) and self.telegram.polls > polls, PATIENCE)

    def close(self):
        self.kill()
        self.irc.close()
        self.telegram.close()

    def _install_irc(self):
        """The newer generation runs the channel only if it has installed it from npm itself."""
        assert IRC_CACHE.exists(), "`make test-openclaw` fetches OpenClaw's IRC channel"
        cache = shutil.copytree(IRC_CACHE, self._home / "npm-cache")
        self.environment |= {"npm_config_cache": str(cache), "npm_config_offline": "true"}
        self.run("plugins", "install", f"npm:@openclaw/irc@{IRC_VERSION}", "--accept-capabilities")

    def _irc_channel(self):
        everyone = {"allowFrom": ["*"], "requireMention": True}
        return {
            "enabled": True,
            "host": "127.0.0.1",
            "port": self.irc.port,
            "tls": False,
            "nick": irc.BOT,
            "channels": list(ROOMS),
            "dmPolicy": "open",
            "allowFrom": ["*"],
            "groupAllowFrom": ["*"],
            "groups": {room: everyone | rules for room, rules in ROOMS.items()},
        }

    def _telegram_channel(self):
        rules = {"requireMention": False, "toolsBySender": {f"id:{GUEST}": NO_SHELL}}
        return {
            "enabled": True,
            "botToken": telegram.TOKEN,
            "apiRoot": f"http://127.0.0.1:{self.telegram.server_port}",
            "dmPolicy": "open",
            "allowFrom": ["*"],
            "groupPolicy": "open",
            "groups": {str(GROUP): rules},
        }
