"""Sending a text to a chat through OpenClaw's gateway, once.

The gateway forgets a send's key when it restarts. So each try is noted here first, and where its
end is not known, the chat's transcript is asked: a text that arrived leaves a row there.
"""

from __future__ import annotations

import re
import time
from dataclasses import asdict, dataclass
from typing import Any

from agent_todo_daemon import async_thread
from agent_todo_daemon.chats.records import WEB_CHAT, Route
from agent_todo_daemon.chats.store import Chats
from agent_todo_daemon.chats.texts import without_attachments
from agent_todo_daemon.core.task import new_id
from agent_todo_daemon.digests import digest
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.openclaw.chat_sessions import wait_for_quiet
from agent_todo_daemon.openclaw.config import dig
from agent_todo_daemon.openclaw.gateway.client import Gateway
from agent_todo_daemon.openclaw.gateway.errors import GatewayError, Rejected, Unreachable

# How long a text may still arrive by OpenClaw's own doing, so that we must not send it again.
DOUBT_SECONDS = 15.0  # After an answer that was lost, or an error of the chat service.
QUEUED_SECONDS = 15 * 60.0  # After OpenClaw has queued it for a service that it cannot reach.

_GIVE_UP_SECONDS = 3 * 86400
_RECEIPT_TRIES = 4
_ROWS_SEARCHED = 200
_HTTP_ERROR = re.compile(r"\b[45]\d\d\b")


class Undeliverable(GatewayError):
    """The error for a text that a chat has refused for days, as when the bot was removed."""


@dataclass
class _Attempt:
    """The note of our tries to send one text.

    `number` makes the gateway's key. `hold` is how long to wait, from `missed_at`, for it.
    """

    number: int = 0
    at: float = 0.0
    hold: float = 0.0
    missed_at: float = 0.0  # When the transcript was first found not to have it.
    has_failed: bool = False
    is_sent: bool = False

    @classmethod
    def read(cls, fields: Any) -> _Attempt:
        return cls(**{name: type(value)(fields[name]) for name, value in asdict(cls()).items()})


def send(gateway: Gateway, route: Route, session: str, text: str, key: str) -> None:
    """Try once. Without `session`, OpenClaw chooses the transcript that records the text."""
    if session:
        async_thread.submit(wait_for_quiet(gateway, session)).result()
    if route.channel == WEB_CHAT:
        injection = gateway.request_as_admin(
            "chat.inject", {"sessionKey": session, "message": text}
        )
        async_thread.submit(injection).result()
        return
    params = {
        "channel": route.channel,
        "to": route.to,
        "accountId": route.account,
        "threadId": route.thread,
        "sessionKey": session,
        "message": text,
        "idempotencyKey": key,
    }
    gateway.call("send", {name: value for name, value in params.items() if value}).result()


class AlertChat:
    """The chat that an entry of `alerts` names, as openclaw:CHANNEL:TARGET."""

    def __init__(self, entry: str) -> None:
        _, channel, target = entry.split(":", 2)
        self._route = Route("", channel, "", target, "")
        self._unanswered: dict[str, str] = {}

    def send(self, gateway: Gateway, text: str) -> None:
        """A text keeps its key until the gateway has answered, so that a slow one sends it once."""
        key = self._unanswered.setdefault(text, new_id())
        try:
            send(gateway, self._route, "", without_attachments(text), key)
        except Rejected as error:
            if _hold_after(error) != QUEUED_SECONDS:  # Or else OpenClaw sends it when it can.
                self._unanswered.pop(text, None)
                raise
        self._unanswered.pop(text, None)


def send_receipt(gateway: Gateway, route: Route, session: str, text: str) -> None:
    """A few quick tries are enough, since the result follows. On IRC, two sends can collide."""
    for tries_left in reversed(range(_RECEIPT_TRIES)):
        try:
            send(gateway, route, session, text, new_id())
            return
        except Rejected as error:
            if _hold_after(error) or not tries_left:
                raise
            time.sleep(1)


def send_once(
    gateway: Gateway, chats: Chats, route: Route, session: str, text: str, name: str
) -> None:
    """Return if the text of this name has arrived, now or before. After an error, call again."""
    file, stem = f"{route.id}/send-{digest(name)}.json", f"agent-todo-{digest(name)}-"
    earlier = chats.read(file, _Attempt.read)
    attempt = earlier or _Attempt()
    if attempt.is_sent:
        return

    def save(**changes: object) -> None:
        vars(attempt).update(changes)
        chats.write(file, asdict(attempt))

    if earlier:
        if _is_in_transcript(gateway, session, stem, text, attempt.at):
            save(is_sent=True)
            return
        if not attempt.missed_at:
            save(missed_at=time.time())
        if 0 <= time.time() - attempt.missed_at < attempt.hold:
            raise Refused("It is not yet known whether a message reached {chat}.", chat=route)
    # For some minutes a key gives the same answer again, be that an error.
    number = attempt.number + attempt.has_failed
    save(
        number=number,
        at=attempt.at or time.time(),
        hold=DOUBT_SECONDS,
        missed_at=0,
        has_failed=False,
    )
    try:
        send(gateway, route, session, text, f"{stem}{number}")
    except Unreachable:
        save(hold=0)
        raise
    except Rejected as error:
        save(hold=_hold_after(error), has_failed=True, missed_at=time.time())
        if time.time() - attempt.at > _GIVE_UP_SECONDS:
            raise Undeliverable(error.cause) from error
        raise
    save(is_sent=True)


def _hold_after(error: Rejected) -> float:
    """OpenClaw sends again by itself if it could not connect, but not after an HTTP error."""
    if "OutboundDeliveryError" not in error.message:
        return 0
    return DOUBT_SECONDS if _HTTP_ERROR.search(error.message) else QUEUED_SECONDS


def _is_in_transcript(gateway: Gateway, session: str, stem: str, text: str, since: float) -> bool:
    history = gateway.call("chat.history", {"sessionKey": session, "limit": _ROWS_SEARCHED})
    for row in dig(history.result(), "messages") or ():
        if str(dig(row, "idempotencyKey")).startswith(stem):
            return True
        # What is put into the web chat has no key.
        is_injected = dig(row, "model") == "gateway-injected" and row["timestamp"] >= since * 1000
        if is_injected and any(str(dig(p, "text"))[:200] == text[:200] for p in row["content"]):
            return True
    return False
