"""The far end of each channel, behind one interface.

`owe(word)` has the workspace owe a delivery that holds the word. `refuse(word)` has the receiver
turn that one down until `accept()`. `count(word)` says how many of it the receiver has.
"""

import json
from contextlib import contextmanager
from dataclasses import replace

from tests.forum.stand_in import Failure
from tests.support.chat import SWITCHED_ON, ChatService, Room
from tests.support.forum import OldForum
from tests.support.gateway import NEW, Refusal, StandInGateway
from tests.support.relay import Broker, Machine
from tests.support.webhook import Webhook


class Receiver:
    refused = None

    def refuse(self, word):
        self.refused = word

    def accept(self):
        self.refused = None

    def turns_down(self, sent):
        return bool(self.refused) and self.refused in json.dumps(sent)

    def count(self, word):
        return sum(word in text for text in self.texts())


class Alerts(Receiver):
    @contextmanager
    def opened(self, home):
        self.ws, self.witness = home.agents("main", "witness")
        with Webhook() as self._hook:
            self._hook.RequestHandlerClass = self._refusing(self._hook.RequestHandlerClass)
            home.settings(json.dumps({"alerts": [self._hook.url]}))
            yield self

    def _refusing(receiver, base):
        class Handler(base):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if not (is_refused := receiver.turns_down(body)):
                    self.server.received.append(body)
                self.send_response(500 if is_refused else 200)
                self.end_headers()

        return Handler

    def owe(self, word):
        self.ws("block", self.ws.add(), "--reason", word)

    def is_owed(self):
        return any(task.get("alerts_owed") for task in self.ws.stored)

    def texts(self):
        return [alert["message"] for alert in self._hook.received]


class Forum(Receiver):
    """It is 1.0.4's stand-in, which has no idempotency keys to fall back on."""

    @contextmanager
    def opened(self, home):
        self.ws, self.witness = home.agents("main", "witness")
        with OldForum() as server:
            reply = server._reply

            def refusing(topic, author, content, **rest):
                if self.turns_down(content):
                    raise Failure(500, "database is locked")
                return reply(topic, author, content, **rest)

            server._reply = refusing
            home.settings(json.dumps({"forum": {"url": server.url}}))
            (self._ann,) = server.members("ann")
            self._ann.create_topic("Release", "Ready?")
            yield self

    def owe(self, word):
        self.ws("done", self.ws.add("Check", "--source", "forum:#1"), "--note", word)

    def is_owed(self):
        return any(task.get("post_owed") for task in self.ws.stored)

    def texts(self):
        return [reply["content"] for reply in self._ann.topic(1)["replies"]]


class Relay(Receiver):
    """The broker refuses by size. What counts is the tasks that the other machine makes."""

    _LIMIT = 5_000

    @contextmanager
    def opened(self, home):
        self.ws, self.witness = home.agents("main", "witness")
        with Broker(home.path / "broker") as self._broker:
            home.settings(json.dumps({"relay": {"url": self._broker.url, "host": "desk"}}))
            self._far = Machine(home.path.parent, "server", self._broker.url, ["reviewer"])
            try:
                self._far.start()
                yield self
            finally:
                self._far.stop_daemons()

    def refuse(self, word):
        super().refuse(word)
        self._limit_size(self._LIMIT)

    def accept(self):
        self._limit_size(-1)

    def _limit_size(self, limit):
        async def update(jetstream):
            config = (await jetstream.stream_info("agent-todo")).config
            await jetstream.update_stream(replace(config, max_msg_size=limit))

        self._broker.ask(update)

    def owe(self, word):
        action = "x" * (self._LIMIT if self.turns_down(word) else 1)
        self.ws("dispatch", word, "--to-agent", "reviewer@server", "--next-action", action)

    def is_owed(self):
        is_acknowledged = all(task.get("relayed_in") for task in self.ws.stored)
        return not is_acknowledged or self._broker.messages_held() > 0

    def texts(self):
        return [task["title"] for task in self._far["reviewer"].stored]


class Chat(Receiver):
    @contextmanager
    def opened(self, home):
        with StandInGateway(home, NEW) as gateway:
            gateway.agents("main", "witness", plugins=SWITCHED_ON)
            home.settings("agents: {witness: {wake: false}}")
            self.ws, self.witness = home.workspace("main"), home.workspace("witness")
            self._service = ChatService(gateway)
            self._service.before = self._check
            yield self

    def _check(self, params):
        if self.turns_down(params):
            raise Refusal("the room is read-only", "UNAVAILABLE")

    def owe(self, word):
        task = Room(f"#{len(self.ws.stored)}").promise("I'll check the logs tomorrow at 9.")
        self.ws("done", task, "--note", word)

    def is_owed(self):
        return any(task.get("notices", {}).get("owed") for task in self.ws.stored)

    def texts(self):
        return [params["message"] for params in self._service.sent]
