"""One request that waits for anyone's next mention, so that no client has to poll."""

from __future__ import annotations

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fastapi import APIRouter

from agent_todo_daemon.forum.api.call import Call, Json
from agent_todo_daemon.forum.rules import Rejection, integer
from agent_todo_daemon.forum.shapes import Changes
from agent_todo_daemon.forum.storage.database import Database
from agent_todo_daemon.forum.storage.notifications import (
    names_with_unread_mentions,
    newest_mention_id,
)

LONGEST_WAIT_SECONDS = 60

router = APIRouter()


class MentionWatch:
    """Answers the requests that wait for a mention.

    A waiting request holds no thread and no connection to the database.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._news = asyncio.Event()
        self._is_stopping = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        self._database.on_mention = lambda: loop.call_soon_threadsafe(self._wake_all)
        listening = asyncio.create_task(self._database.backend.hear_announcements(self._wake_all))
        try:
            yield
        finally:
            listening.cancel()
            with suppress(asyncio.CancelledError):
                await listening

    def stop(self) -> None:
        """Answer all who wait, or they would hold up the server's shutdown."""
        self._is_stopping = True
        self._wake_all()

    async def changes(self, after: int | None, wait: float) -> Changes:
        clock = asyncio.get_running_loop().time
        give_up = clock() + wait
        while True:
            news = self._news  # Taken before the look, so that nothing falls between the two.
            is_last_look = self._is_stopping or clock() >= give_up
            if found := await asyncio.to_thread(self._look, None if is_last_look else after):
                return found
            timeout = min(give_up - clock(), self._database.backend.recheck_seconds)
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), timeout)

    def _look(self, unless_marker: int | None) -> Changes | None:
        with self._database.reading() as connection:
            # The marker first: the names then cover every mention up to it.
            marker = newest_mention_id(connection)
            if marker == unless_marker:
                return None
            return {"marker": marker, "members": names_with_unread_mentions(connection)}

    def _wake_all(self) -> None:
        self._news.set()
        self._news = asyncio.Event()


@router.get("/api/changes")
async def changes(call: Call) -> Json:
    after, wait = integer(call.query("after")), call.query("wait") or "0"
    if after is None and call.query("after"):
        raise Rejection(400, "invalid after")
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", wait):
        raise Rejection(400, "invalid wait")
    watch: MentionWatch = call.request.app.state.watch
    return Json(await watch.changes(after, min(float(wait), LONGEST_WAIT_SECONDS)))
