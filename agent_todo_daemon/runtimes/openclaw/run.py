"""One run on the gateway, watched from its start to its end."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress
from typing import Any

from agent_todo_daemon import async_thread
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.openclaw import chat_sessions
from agent_todo_daemon.openclaw.config import dig
from agent_todo_daemon.openclaw.gateway.client import CONNECTED, TIMEOUT, Gateway, wait_for_event
from agent_todo_daemon.openclaw.gateway.errors import GatewayError, Rejected, Unanswered
from agent_todo_daemon.runtimes.base import (
    Accepted,
    Activity,
    Ended,
    Ending,
    OutOfSight,
    Report,
    RunEvent,
    RunRequest,
    ending_after_crash,
)
from agent_todo_daemon.runtimes.openclaw.answer import Answer, read_answer
from agent_todo_daemon.runtimes.openclaw.brief_file import remove_brief, write_brief
from agent_todo_daemon.runtimes.openclaw.inquiry import RunState, inquire, read_turn
from agent_todo_daemon.runtimes.openclaw.receipt import keep_receipt, read_receipt, remove_receipt
from agent_todo_daemon.runtimes.openclaw.stopping import (
    abort,
    abort_at_once,
    stop_background_commands,
    would_kill_spared,
)
from agent_todo_daemon.runtimes.openclaw.transcript import Turn, provenance

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 30.0
_CALLS_PER_COUNT = 5  # Tokens are counted from the transcript, which is costly to read.
FIRST_WAIT = 10.0  # Without the socket, how soon a run is first looked at. The wait then doubles.
ARRIVAL_LIMIT = 2.0  # How long a request that was just sent may take to leave a trace.
UNSEEN_LIMIT = 10.0  # How long the gateway may be away before that is reported.
RESUMING_LIMIT = 180.0  # How long a gateway that has restarted may take to resume a turn.


class OpenClawRun:
    """Waits for the answer to its own call. Where that cannot come, it asks the gateway."""

    def __init__(self, gateway: Gateway, request: RunRequest, report: Report) -> None:
        self._gateway = gateway
        self._request = request
        self._report = report
        self._task: asyncio.Task[Any] | None = None
        self._changed = asyncio.Event()
        self._coming: asyncio.Future[Any] | None = None
        self._answer: Answer | None = None
        self._turn = Turn([request.run_id])
        self._wait = FIRST_WAIT
        self._uncounted_calls = 0
        self._accepted_at: int | None = None
        self._in_doubt_since: float | None = None
        self._unseen_since: float | None = None
        self._is_out_of_sight = False
        self._is_accepted = self._has_begun = self._used_tool = self._saw_all = False
        self._is_stopping = self._is_abandoned = False

    def stop(self) -> None:
        self._is_stopping = True
        async_thread.call_soon(self._changed.set)

    def abandon(self) -> None:
        """Stop watching, and leave the turn alone."""
        self._is_abandoned = True
        async_thread.call_soon(lambda: self._task and self._task.cancel())

    async def watch(self, is_new: bool) -> None:
        if self._is_abandoned:
            return
        self._task = asyncio.current_task()
        self._gateway.listeners.add(self._hear)
        try:
            if not is_new:
                self._accepted_at = read_receipt(self._request)
            ended = (await self._begin() if is_new else None) or await self._follow()
        except asyncio.CancelledError:
            return
        except Exception as error:  # The daemon would otherwise wait for this run for ever.
            ended = ending_after_crash(error)
        finally:
            self._gateway.listeners.discard(self._hear)
        remove_brief(self._request)
        self._tell(ended)
        if not self._is_abandoned:
            remove_receipt(self._request)

    async def _begin(self) -> Ended | None:
        request = self._request
        params = {
            "agentId": request.agent_id,  # The older generation checks this, but not the key.
            "sessionKey": request.session,
            "message": request.message,
            "idempotencyKey": request.run_id,
            "inputProvenance": provenance(request.run_id),
            "deliver": False,
            "timeout": 0,  # None: the task's lease and budget are its limits.
        }
        if channel := chat_sessions.channel_of(request.session):
            params["channel"] = channel
        try:
            if chat_sessions.is_chat_run(request.session):
                await chat_sessions.ask_guard(self._gateway)
        except AgentTodoError as error:
            return Ended(Ending.UNAVAILABLE, error=str(error), did_work=False)
        try:
            connection = await self._gateway.connection()
            if self._is_stopping:
                return Ended(Ending.STOPPED, did_work=False)
            if connection:
                accepted, self._coming = await connection.begin("agent", params, TIMEOUT)
                self._coming.add_done_callback(lambda _: self._changed.set())
                self._saw_all = True
            else:
                known = self._gateway.installation
                params["message"] = write_brief(request, known.config, known.generation)
                accepted = await self._gateway.request("agent", params)
        except Unanswered:
            return None
        except AgentTodoError as error:
            return Ended(Ending.UNAVAILABLE, error=str(error), did_work=False)
        self._accepted_at = int(dig(accepted, "acceptedAt") or time.time() * 1000)
        keep_receipt(request, self._accepted_at)
        self._accept()
        if not connection:
            await self._pause(_FIRST_PAUSE, is_going=True)
        return None

    async def _follow(self) -> Ended:
        pause, was_stopping = _FIRST_PAUSE, False
        while True:
            self._changed.clear()
            if ended := self._take_answer():
                return ended
            if self._coming and not self._is_stopping:
                await self._count_tokens()  # First, as its signal may just have been cleared.
                await self._changed.wait()
                continue
            is_going = False
            if self._is_stopping and not was_stopping and not self._request.spared():
                was_stopping = True
                with suppress(GatewayError):
                    await abort_at_once(self._gateway, self._request.session, self._turn.ids[-1])
            try:
                state = await inquire(self._gateway, self._request, self._accepted_at)
            except Rejected as error:
                if error.code != "UNAVAILABLE" and self._has_doubted_for(ARRIVAL_LIMIT):
                    return self._without_transcript(error)
            except GatewayError as error:
                self._in_doubt_since = None
                self._note_sight(str(error))
                if self._answer and self._answer.ending is Ending.REPLIED:
                    return self._without_transcript(None)
            else:
                self._note_sight("")
                if ended := await self._act_on(state):
                    return ended
                is_going = state.is_going
            await self._pause(pause, is_going)
            pause = _FIRST_PAUSE if self._changed.is_set() else min(pause * 2, _LONGEST_PAUSE)

    async def _count_tokens(self) -> None:
        if self._uncounted_calls >= _CALLS_PER_COUNT and self._coming and not self._coming.done():
            self._uncounted_calls = 0
            with suppress(GatewayError):
                turn = await read_turn(self._gateway, self._request)
                self._tell(Activity(used_tool=True, tokens=turn.tokens))

    def _take_answer(self) -> Ended | None:
        """Read the call's answer if it has come. One plain reply needs no further question."""
        if not self._coming or not self._coming.done():
            return None
        coming, self._coming = self._coming, None
        try:
            self._answer = answer = read_answer(coming.result())
        except Rejected as error:
            self._answer = Answer(Ending.UNAVAILABLE, error=error.message)
        except Unanswered:
            self._saw_all = False
        else:
            if len(answer.texts) == 1 and not self._is_stopping:
                return Ended(Ending.REPLIED, answer.texts[0], "", answer.tokens, self._used_tool)
        return None

    async def _act_on(self, state: RunState) -> Ended | None:
        if state.has_arrived or self._accepted_at:
            self._accept()
        is_resumed = len(state.turn.ids) > 1
        if state.awaits_resuming or is_resumed:
            self._answer = None  # It told only of the gateway's shutdown.
        if not self._saw_all and len(state.turn.rows) > len(self._turn.rows):
            self._tell(Activity(state.turn.used_tool, state.turn.tokens))
        self._turn = state.turn
        if self._coming or (state.is_going and not self._answer):
            self._in_doubt_since = None
            if self._is_stopping:
                await self._stop_turn(state)
            return None
        if state.awaits_resuming and not self._has_doubted_for(RESUMING_LIMIT):
            return None
        if not self._is_accepted:
            if not self._has_doubted_for(ARRIVAL_LIMIT):
                return None
            error = Phrase("The run never reached OpenClaw's gateway.")
            return Ended(Ending.UNAVAILABLE, error=str(error), did_work=False)
        if self._is_stopping:
            await self._stop_commands(state.turn)
        return self._outcome(state)

    async def _stop_turn(self, state: RunState) -> None:
        """This is tried again for as long as the turn goes on."""
        if not would_kill_spared(self._gateway, state.turn, self._request.spared()):
            with suppress(GatewayError):
                await abort(self._gateway, self._request.session, state, self._has_begun)
        await self._stop_commands(state.turn)

    async def _stop_commands(self, turn: Turn) -> None:
        request = self._request
        await stop_background_commands(self._gateway, request.session, turn, request.spared())

    def _outcome(self, state: RunState) -> Ended:
        turn = state.turn
        answer = self._answer or state.answer or _answer_in(turn)
        ending, error = answer.ending, answer.error or turn.error
        if answer.is_incomplete and turn.stop_reason == "stop":
            ending, error = Ending.REPLIED, ""
        if self._is_stopping and ending is not Ending.REPLIED:
            ending, error = Ending.STOPPED, ""
        reply = turn.reply or "\n\n".join(answer.texts)
        # With no transcript, only a run that we watched, or that failed, can have done nothing.
        is_known = turn.is_found or self._saw_all or answer.ending is Ending.UNAVAILABLE
        did_work = self._used_tool or state.may_have_worked or not is_known
        return Ended(ending, reply, error, answer.tokens or turn.tokens, did_work)

    def _without_transcript(self, error: Rejected | None) -> Ended:
        self._accept()
        answer = self._answer or Answer(Ending.LOST, error=str(error))
        return Ended(answer.ending, "\n\n".join(answer.texts), answer.error, answer.tokens)

    def _note_sight(self, error: str) -> None:
        now = time.monotonic()
        self._unseen_since = (self._unseen_since or now) if error else None
        is_out = self._unseen_since is not None and now - self._unseen_since >= UNSEEN_LIMIT
        if is_out != self._is_out_of_sight:
            self._is_out_of_sight = is_out
            self._tell(OutOfSight(error))

    def _has_doubted_for(self, limit: float) -> bool:
        self._in_doubt_since = self._in_doubt_since or time.monotonic()
        return time.monotonic() - self._in_doubt_since >= limit

    async def _pause(self, pause: float, is_going: bool) -> None:
        """Wait for a reason to ask again. Without the socket, a call that waits gives one."""
        with suppress(GatewayError):
            if is_going and not self._is_stopping and not await self._gateway.connection():
                params = {"runId": self._turn.ids[-1], "timeoutMs": round(self._wait * 1000)}
                self._wait = min(self._wait * 2, TIMEOUT)
                waiting = asyncio.create_task(self._wait_for_end(params))
                try:
                    await self._changed.wait()
                finally:
                    waiting.cancel()
                    await asyncio.wait([waiting])
                return
        await wait_for_event(self._changed, pause)

    async def _wait_for_end(self, params: dict[str, Any]) -> None:
        with suppress(GatewayError):
            await self._gateway.request("agent.wait", params, 2 * TIMEOUT)
        self._changed.set()

    def _hear(self, event: str, payload: Any) -> None:
        if event == CONNECTED:
            self._changed.set()
        if event != "agent":
            return
        stream, phase = dig(payload, "stream"), dig(payload, "data", "phase")
        is_own = dig(payload, "runId") in self._turn.ids
        if is_own:
            self._accept()
            self._has_begun = True
            self._used_tool |= stream == "tool"
            self._tell(Activity(stream == "tool"))
            if (stream, phase) == ("tool", "result"):
                self._uncounted_calls += 1
                # A stop may have been waiting for this command to return.
                if self._is_stopping or self._uncounted_calls >= _CALLS_PER_COUNT:
                    self._changed.set()
        is_near = is_own or dig(payload, "sessionKey") == self._request.session.lower()
        if is_near and stream == "lifecycle" and phase in ("start", "end", "error"):
            self._changed.set()

    def _accept(self) -> None:
        if not self._is_accepted:
            self._is_accepted = True
            self._tell(Accepted())

    def _tell(self, event: RunEvent) -> None:
        if not self._is_abandoned:
            self._report(event)


def _answer_in(turn: Turn) -> Answer:
    if turn.stop_reason in ("stop", "length"):
        return Answer(Ending.REPLIED)
    return Answer(Ending.UNAVAILABLE if turn.stop_reason == "error" else Ending.LOST)
