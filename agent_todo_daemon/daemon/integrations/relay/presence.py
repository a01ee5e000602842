"""Who is on which machine. Each daemon keeps one key in a bucket, and watches the others'."""

from __future__ import annotations

import asyncio
import json
import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from nats.js.client import JetStreamContext
from nats.js.errors import BucketNotFoundError
from nats.js.kv import KeyValue

from agent_todo_daemon.agents.daemon_status import Host, save_hosts
from agent_todo_daemon.core.clock import time_text
from agent_todo_daemon.core.handoff import is_host_name
from agent_todo_daemon.errors import AgentTodoError, Refused

BUCKET = "agent-todo-hosts"
ANNOUNCE_SECONDS = 30.0
_FORGOTTEN_AFTER = 90 * 24 * 3600


class Presence:
    """Announces this machine's agents, and learns of the other machines'.

    `agents` and `settings` are set from outside. `on_twin` hears of a daemon with our name.

    A machine takes a new mark whenever it may have lost a hand-off, and its senders then ask after
    theirs. `marks` has the other machines', with "" for one of an earlier release.
    `on_heard` gets the name of each that announces itself, and whether its mark is new.
    """

    def __init__(
        self,
        host: str,
        on_twin: Callable[[AgentTodoError | None], None],
        on_heard: Callable[[str, bool], None],
    ) -> None:
        self.marks: dict[str, str] = {}
        self.agents: dict[str, str] = {}
        self.settings = ""
        self.has_news = asyncio.Event()
        self._host = host
        self._on_twin = on_twin
        self._on_heard = on_heard
        self._instance = self._mark = os.urandom(8).hex()
        self._hosts: dict[str, Host] = {}
        self._has_seen_twin = False
        self._announced_at: dict[str, float] = {}  # By the broker's clock.
        self._clock_lead = 0.0  # Of ours over the broker's.

    def heard_at(self, host: str) -> float:
        """Return when a machine last announced itself, in seconds since the epoch."""
        return self._announced_at.get(host, -math.inf) + self._clock_lead

    def renew_mark(self) -> None:
        self._mark = os.urandom(8).hex()

    async def join(self, stream: JetStreamContext) -> None:
        """Announce this machine, and learn of those that there are."""
        try:
            self._bucket = await stream.key_value(BUCKET)
        except BucketNotFoundError:
            self._bucket = await stream.create_key_value(bucket=BUCKET, ttl=_FORGOTTEN_AFTER)
        await self._announce()
        self._watcher = await self._bucket.watchall()
        self._hosts = {}
        while entry := await self._watcher.updates():  # type: ignore[no-untyped-call]
            self._note(entry)
        self._save()

    async def keep_announcing(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.has_news.wait(), ANNOUNCE_SECONDS)
            await self._announce()
            self._save()

    async def keep_watching(self) -> None:
        async for entry in self._watcher:
            # A new time alone waits for our own next announcement, which saves the rest too.
            if entry and self._note(entry):
                self._save()

    async def _announce(self) -> None:
        self.has_news.clear()
        if not self._has_seen_twin:
            self._on_twin(None)
        self._has_seen_twin = False
        entry = {
            "version": 1,
            "instance": self._instance,
            "agents": self.agents,
            "mark": self._mark,
        }
        await self._bucket.put(self._host, json.dumps(entry).encode())

    def _note(self, entry: KeyValue.Entry) -> bool:
        """Tell whether the agents that are known have changed."""
        instance, agents, mark = _read(entry.value or b"")
        created: object = entry.created  # The library declares a number, and gives a time.
        if entry.key == self._host:
            if instance == self._instance and isinstance(created, datetime):
                self._clock_lead = time.time() - created.timestamp()
            if instance not in ("", self._instance):
                self._has_seen_twin = True
                self._on_twin(
                    Refused(
                        "Another daemon is also named '{host}', and takes some of our hand-offs.",
                        "Give each machine its own relay.host.",
                        host=self._host,
                    )
                )
            return False
        before = self._hosts.pop(entry.key, None)
        if instance and isinstance(created, datetime) and is_host_name(entry.key):
            self._hosts[entry.key] = Host(entry.key, agents, time_text(created.astimezone()))
            is_new_mark = self.marks.get(entry.key) != mark
            self.marks[entry.key], self._announced_at[entry.key] = mark, created.timestamp()
            self._on_heard(entry.key, is_new_mark)
        return (before and before.agents) != (agents if instance else None)

    def _save(self) -> None:
        save_hosts(self.settings, [self._hosts[name] for name in sorted(self._hosts)])


def _read(data: bytes) -> tuple[str, dict[str, str], str]:
    """An entry that was deleted, or that we cannot read, has no instance."""
    with suppress(ValueError, RecursionError):
        match json.loads(data):
            case {"instance": str(instance), "agents": dict(agents), **more}:
                labels = {name: str(label) for name, label in agents.items()}
                return instance, labels, str(more.get("mark", ""))
    return "", {}, ""
