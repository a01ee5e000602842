"""What is known of a chat and of a turn in it. The field names are stored, and the plugin's."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

WEB_CHAT = "webchat"  # OpenClaw's own chat page, which is no channel that `send` can reach.

_ID = re.compile(r"[0-9a-f]{16}")


@dataclass(frozen=True)
class Route:
    """Where a chat is. The plugin makes `id`, which is the same however the chat is named."""

    id: str
    channel: str
    account: str
    to: str
    thread: str

    @classmethod
    def read(cls, fields: Any) -> Route:
        route = cls(*(text_in(fields, name) for name in cls.__annotations__))
        checked_id(route.id)
        return route

    def __str__(self) -> str:
        return self.to if self.to.startswith(f"{self.channel}:") else f"{self.channel}:{self.to}"


@dataclass(frozen=True)
class Turn:
    """An agent's turn for one person's message.

    `tools` are those that the model was offered, or None if OpenClaw did not say. `limits` names
    the settings of that one session which would not carry over to another.
    """

    id: str
    chat: Route
    agent: str
    session: str
    sender: str
    sender_name: str
    request: str
    tools: list[str] | None
    limits: list[str]
    reply: str = ""
    at: float = 0.0

    @classmethod
    def read(cls, fields: Any) -> Turn:
        texts = ("agent", "session", "sender", "sender_name", "request")
        return cls(
            id=checked_id(fields["id"]),
            chat=Route.read(fields["chat"]),
            tools=None if fields["tools"] is None else list(map(str, fields["tools"])),
            limits=list(map(str, fields["limits"])),
            reply=str(fields.get("reply", "")),
            at=float(fields.get("at", 0)),
            **{name: text_in(fields, name) for name in texts},
        )

    @property
    def name(self) -> str:
        return self.sender_name or self.sender or "?"

    @property
    def reference(self) -> str:
        """What a task holds in place of all this."""
        return self.chat.id + self.id


@dataclass
class Chat:
    """What changes in a chat that has had tasks. Times are seconds since the epoch.

    `agents` may have tasks of this chat. `said` is what was said lately, as {at, who, text}.
    `news` is what was delivered, as {text, turns}: the plugin shows it to that many more turns.
    `promises` counts those that were made on `day`. `refusal` says why the last made no task.
    """

    agents: list[str] = field(default_factory=list)
    said: list[dict[str, Any]] = field(default_factory=list)
    news: list[dict[str, Any]] = field(default_factory=list)
    day: str = ""
    promises: int = 0
    refusal: str = ""

    @classmethod
    def read(cls, fields: Any) -> Chat:
        return cls(
            agents=list(map(str, fields["agents"])),
            said=[
                {"at": float(line["at"]), "who": str(line["who"]), "text": str(line["text"])}
                for line in fields["said"]
            ],
            news=[{"text": str(n["text"]), "turns": int(n["turns"])} for n in fields["news"]],
            day=str(fields["day"]),
            promises=int(fields["promises"]),
            refusal=str(fields["refusal"]),
        )


def chat_id_in(reference: str) -> str:
    return reference[:16]


def is_id(text: str) -> bool:
    """Ids become file names, so nothing else is taken for one."""
    return bool(_ID.fullmatch(text))


def checked_id(text: str) -> str:
    if not is_id(text):
        raise ValueError(f"{text[:40]!r} is not an id")
    return text


def text_in(fields: Any, name: str) -> str:
    """JavaScript can cut a text inside a pair of surrogates, and the half cannot be stored."""
    value = fields[name]
    if not isinstance(value, str):
        raise TypeError(f"{name} is not text")
    return value.encode(errors="replace").decode()
