"""The chats, in the daemon's private state folder, where no agent's file tools reach.

Each chat has a folder with `chat.json`, a `turn-ID.json` for each turn that made tasks, and a
`send-ID.json` for each delivery. The plugin reads the first two, and writes
a `live-DIGEST.json` for each session in which a turn is using tools, and an `open-DIGEST.json` for
each in which a message awaits its reply.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from typing import Any, TypeVar

from agent_todo_daemon.chats.records import Chat, Turn, chat_id_in, is_id
from agent_todo_daemon.digests import digest
from agent_todo_daemon.errors import storage_error
from agent_todo_daemon.language import shortened
from agent_todo_daemon.paths import MIB, state_file, state_folder
from agent_todo_daemon.workspace.files import Files
from agent_todo_daemon.workspace.store import TIMEOUT

_VERSION = 1
_LARGEST = 4 * MIB
_TURNS_KEPT_FOR = 30 * 86400
_LINES_KEPT, _LONGEST_LINE = 20, 1000
_NEWS_KEPT, _LONGEST_NEWS, _TURNS_SHOWN_NEWS = 5, 2000, 5

_Record = TypeVar("_Record")


class Chats:
    """The chats of the daemon for these settings. A record that is damaged counts as missing."""

    def __init__(self, settings: str) -> None:
        self.folder = os.path.join(state_folder(), state_file(settings, "chats"))
        self._files = Files(self.folder)

    def ids(self) -> list[str]:
        return list(filter(is_id, self._names_in("")))

    def chat(self, chat_id: str) -> Chat | None:
        return self.read(f"{chat_id}/chat.json", Chat.read) if is_id(chat_id) else None

    @contextmanager
    def editing(self, chat_id: str) -> Iterator[Chat]:
        """Change a chat under its lock. No queue may be edited meanwhile."""
        self._create()
        with self._files.locked(f"{chat_id}/lock", TIMEOUT):
            chat = self.chat(chat_id) or Chat()
            before = asdict(chat)
            yield chat
            if asdict(chat) != before:
                self.write(f"{chat_id}/chat.json", asdict(chat))

    def turn(self, reference: str) -> Turn | None:
        chat_id, turn_id = chat_id_in(reference), reference[16:]
        is_sound = is_id(chat_id) and is_id(turn_id)
        return self.read(f"{chat_id}/turn-{turn_id}.json", Turn.read) if is_sound else None

    def live_turn(self, session: str) -> Turn | None:
        return self.read(f"live-{digest(session)}.json", Turn.read)

    def keep(self, turn: Turn) -> None:
        """Save a turn. This comes before any task that refers to it."""
        self.admit(turn.chat.id, turn.agent)
        stored = replace(turn, at=turn.at or time.time())
        self.write(f"{turn.chat.id}/turn-{turn.id}.json", asdict(stored))

    def admit(self, chat_id: str, agent_id: str) -> None:
        """Note that this agent has tasks of the chat."""
        with self.editing(chat_id) as chat:
            chat.agents = list(dict.fromkeys([*chat.agents, agent_id]))

    def forget_old(self, chat_id: str, in_use: Container[str]) -> None:
        """Delete the old turns that no task refers to, and the old notes of what was sent."""
        for name in self._names_in(chat_id):
            kind, _, its_id = name.removesuffix(".json").partition("-")
            if kind in ("turn", "send") and chat_id + its_id not in in_use:
                with suppress(FileNotFoundError):
                    age = time.time() - os.stat(self._files.path(f"{chat_id}/{name}")).st_mtime
                    if age > _TURNS_KEPT_FOR:
                        self.remove(f"{chat_id}/{name}")

    def read(self, name: str, read_fields: Callable[[Any], _Record]) -> _Record | None:
        if data := self._files.read(name, _LARGEST):
            with suppress(AttributeError, LookupError, RecursionError, TypeError, ValueError):
                fields = json.loads(data)
                if fields.get("version", _VERSION) == _VERSION:
                    return read_fields(fields)
        return None

    def write(self, name: str, fields: dict[str, Any]) -> None:
        self._create()
        self._files.replace(name, json.dumps({"version": _VERSION} | fields).encode())

    def remove(self, name: str) -> None:
        self._files.remove(name)

    def _create(self) -> None:
        try:
            os.makedirs(self.folder, 0o700, exist_ok=True)
        except OSError as error:
            raise storage_error(self.folder, error) from error

    def _names_in(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self._files.path(folder)))
        except OSError:
            return []


def note_said(chat: Chat, who: str, text: str) -> None:
    if text:
        line = {"at": time.time(), "who": who, "text": shortened(text, _LONGEST_LINE)}
        chat.said = [*chat.said, line][-_LINES_KEPT:]


def note_news(chat: Chat, text: str) -> None:
    """A question or an offer is most often at a text's end, so a long one loses its middle."""
    if len(text) > _LONGEST_NEWS:
        text = f"{text[: _LONGEST_NEWS // 2]} … {text[-_LONGEST_NEWS // 2 :]}"
    chat.news = [*chat.news, {"text": text, "turns": _TURNS_SHOWN_NEWS}][-_NEWS_KEPT:]


def note_turn_ended(chat: Chat) -> None:
    chat.news = [news | {"turns": news["turns"] - 1} for news in chat.news if news["turns"] > 1]
