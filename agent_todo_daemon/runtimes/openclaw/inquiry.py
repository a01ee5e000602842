"""Asking the gateway what has become of a run. Each generation has to be asked in its own way."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

from agent_todo_daemon.openclaw import NEW
from agent_todo_daemon.openclaw.config import dig
from agent_todo_daemon.openclaw.gateway.client import Gateway
from agent_todo_daemon.openclaw.gateway.errors import Rejected
from agent_todo_daemon.runtimes.base import Ending, RunRequest
from agent_todo_daemon.runtimes.openclaw.answer import Answer, read_answer
from agent_todo_daemon.runtimes.openclaw.sessions import is_ours
from agent_todo_daemon.runtimes.openclaw.transcript import Turn, find_turn

_ROW_LIMITS = (200, 5000)
_SURELY_REMEMBERED_MS = 240_000  # The older generation keeps a run's key for five minutes.
_OWN_WRITES_MS = 3000  # A run's start also updates its session.
_NOBODY = "agent-todo-no-such-name"


@dataclass
class RunState:
    """What the gateway knows of a run. `session` is the gateway's row for its session."""

    turn: Turn
    session: Any
    has_arrived: bool = False
    is_going: bool = False
    awaits_resuming: bool = False
    answer: Answer | None = None

    @property
    def may_have_worked(self) -> bool:
        # A backend such as claude-cli runs its tools where the gateway does not record them.
        backends = (dig(self.session, "modelProvider"), dig(self.session, "agentRuntime", "id"))
        return self.turn.used_tool or any(str(name).endswith("-cli") for name in backends)

    @property
    def others_are_waiting(self) -> bool:
        """Whether a message has come to the session since its present turn began."""
        waited = _time(self.session, "updatedAt") - _time(self.session, "startedAt")
        return waited > _OWN_WRITES_MS


async def inquire(gateway: Gateway, request: RunRequest, accepted_at: int | None) -> RunState:
    """The transcript is read last, so that it is whole if the run is said to be over."""
    if await gateway.generation() == NEW:
        return await _ask_newer(gateway, request)
    return await _ask_older(gateway, request, accepted_at)


async def _ask_newer(gateway: Gateway, request: RunRequest) -> RunState:
    history = await gateway.request("chat.history", {"sessionKey": request.session, "limit": 1})
    session = dig(history, "sessionInfo")
    turn = await read_turn(gateway, request)
    inputs = dig(history, "pendingInputs", "items") or []
    pending = [dig(item, "state") for item in inputs if dig(item, "runId") == request.run_id]
    active = [dig(history, "inFlightRun", "runId"), *(dig(session, "activeRunIds") or [])]
    is_busy = bool(dig(session, "hasActiveRun"))
    is_open = turn.is_found and turn.is_last and dig(session, "status") == "running"
    was_last = dig(session, "lastRunId") in turn.ids

    state = RunState(turn, session)
    state.is_going = any(run_id in active for run_id in turn.ids) or (
        is_busy and (is_open or "queued" in pending)
    )
    state.awaits_resuming = is_open and (not is_busy or bool(dig(session, "abortedLastRun")))
    state.has_arrived = turn.is_found or state.is_going or was_last or bool(pending)
    if was_last and dig(session, "status") == "failed" and turn.stop_reason != "stop":
        error = dig(session, "lastRunError") or turn.error
        state.answer = Answer(Ending.UNAVAILABLE, error=str(error))
    return state


async def _ask_older(gateway: Gateway, request: RunRequest, accepted_at: int | None) -> RunState:
    remembered = await _recall(gateway, request.run_id)
    has_replied = isinstance(remembered, Answer) and remembered.ending is Ending.REPLIED
    session = None if has_replied else await _session_row(gateway, request)
    turn = await read_turn(gateway, request)
    state = RunState(turn, session, has_arrived=turn.is_found or remembered is not None)
    if isinstance(remembered, Answer):
        state.answer = remembered
    elif remembered:
        state.is_going = True
    elif accepted_at is None or time.time() * 1000 - accepted_at > _SURELY_REMEMBERED_MS:
        # A session stays marked as running for ever if the gateway was killed in its turn.
        connection = await gateway.connection()
        booted_at = connection.booted_at if connection else 0
        is_running = dig(session, "status") == "running"
        if turn.is_found:
            is_fresh = _time(session, "startedAt") >= booted_at
            state.is_going = is_running and is_fresh and turn.is_last
        elif accepted_at and accepted_at >= booted_at:
            # It waits for its turn, or for the first answer, before which nothing is stored.
            state.is_going = is_running or bool(session and not dig(session, "status"))
        elif is_running and is_ours(request.session) and not accepted_at:
            state.has_arrived = True
            state.is_going = _time(session, "startedAt") >= booted_at
    return state


async def _recall(gateway: Gateway, run_id: str) -> Answer | bool | None:
    """Return the run's answer, True if it has none yet, or None if its key is not remembered.

    A repeated key is answered from memory before anything is checked. With a key that is not
    known, the agent and the channel that do not exist get the call refused, so no turn begins.
    """
    params = {"idempotencyKey": run_id, "message": "-", "agentId": _NOBODY, "channel": _NOBODY}
    try:
        payload = await gateway.request("agent", params)
    except Rejected as error:
        if _NOBODY in error.message:
            return None
        return Answer(Ending.UNAVAILABLE, error=error.message)
    return dig(payload, "status") in ("accepted", "in_flight") or read_answer(payload)


async def _session_row(gateway: Gateway, request: RunRequest) -> Any:
    scope = dig(gateway.installation.config.document, "session", "scope")
    key = request.session.lower()
    for name in [key, "global"] if scope == "global" and not is_ours(key) else [key]:
        listed = await gateway.request("sessions.list", {"search": name, "includeGlobal": True})
        for row in dig(listed, "sessions") or []:
            if dig(row, "key") == name:
                return row
    return None


async def read_turn(gateway: Gateway, request: RunRequest) -> Turn:
    """Not with `chat.history`, which cuts a long reply short, and with it the verdict."""
    for limit in _ROW_LIMITS:
        found = await gateway.request("sessions.get", {"key": request.session, "limit": limit})
        messages = dig(found, "messages") or []
        turn = find_turn(messages, request.run_id)
        if turn.is_found or len(messages) < limit:
            break
    return turn


def _time(row: Any, key: str) -> int:
    return int(dig(row, key) or 0)
