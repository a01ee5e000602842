"""Runs that fail through no fault of the agent's: what is said of that, and when to try again."""

from __future__ import annotations

import logging

from agent_todo_daemon.actions.reconcile import PassResult
from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.core.alerts import Alert
from agent_todo_daemon.daemon.faults import Backoff
from agent_todo_daemon.language import LANGUAGES, Phrase, one_line, shortened
from agent_todo_daemon.runtimes.base import Ended, Ending

log = logging.getLogger(__name__)

LONGEST_RETRY = 300
_LONGEST_ERROR = 500


class Outage:
    """One queue's trouble with its provider or its gateway, for as long as there is any.

    `status` and `doctor` read the failure from `state`. They stop showing it at the first sign
    that it is over. The alert and the back-off last until a run has ended well.
    """

    def __init__(self, state: AgentState) -> None:
        self.failed_count = 0
        self._state = state
        self._backoff = Backoff(LONGEST_RETRY)
        self._agent_id = ""
        self._in_doubt = ""  # The failure, while a run that may end it is at work.
        self._open_ids: set[str] | None = None

    @property
    def is_on(self) -> bool:
        return self._backoff.is_failing

    def holds_until(self) -> float:
        """Return the end of the back-off, in seconds since the epoch, or 0 if a run may start."""
        return self._backoff.holds_until() or 0

    def alerts(self, agent_id: str) -> list[Alert]:
        if not (failure := self._state.wakes.failure or self._in_doubt):
            return []
        title = Phrase("{agent}: its runs fail", agent=self._agent_id or agent_id)
        body = Phrase("Its tasks wait, and are tried again: {failure}", failure=failure)
        return [Alert("outage", title, body)]

    def note_acceptance(self) -> None:
        if self._could_not_start():
            self._state.note_failure("")

    def note_work(self) -> None:
        """The model has called a tool, so its provider answers."""
        self._in_doubt = self._state.wakes.failure or self._in_doubt
        self._state.note_failure("")

    def note_sight(self, spec: AgentSpec, error: str) -> None:
        """The gateway has gone in the middle of a run, or with no `error` is back."""
        if error:
            error = shortened(error, _LONGEST_ERROR)
            self._report(spec, Phrase("its run is out of sight: {error}", error=error))
        else:
            self.note_work()

    def note_end(self, spec: AgentSpec, ended: Ended, was_accepted: bool, is_old: bool) -> None:
        """A run `is_old` if an earlier daemon asked for it. Losing that one is no failure."""
        error = shortened(ended.error, _LONGEST_ERROR)
        if ended.ending in (Ending.REPLIED, Ending.FAILED):
            self._backoff.reset()
            self._state.note_failure("")
        elif ended.ending is Ending.UNAVAILABLE and was_accepted:
            self._fail(spec, Phrase("the provider refuses: {error}", error=error))
        elif ended.ending is Ending.UNAVAILABLE and not is_old:
            self._fail(spec, _cannot_start(error))
        elif ended.ending is Ending.LOST and not is_old:
            # One is what a restart of the gateway costs. Only a second is worth a word.
            self._fail(spec, Phrase("its runs end with no reply") if self.is_on else None)
        self._in_doubt = ""

    def note_pass(self, result: PassResult) -> None:
        """A new task, `resume` and `doctor --wake` each allow a try at once."""
        known = self._open_ids
        is_failing = self.is_on or self._state.wakes.failure
        tasks = result.queue.tasks if is_failing else ()
        self._open_ids = {task.id for task in tasks if not task.is_finished} if is_failing else None
        if result.is_retry_asked or (known is not None and (self._open_ids or known) - known):
            self._backoff.allow_one_try()

    def note_connection(self) -> bool:
        """The gateway is back. Tell whether a run was waiting for its next try."""
        if self._could_not_start() and not self._open_ids:  # No run will show that it is over.
            self._state.note_failure("")
            self._state.save()
        was_held = bool(self.holds_until())
        self._backoff.allow_one_try()
        return was_held

    def _fail(self, spec: AgentSpec, failure: Phrase | None) -> None:
        if failure:
            self._report(spec, failure)
        self._backoff.fail()
        self.failed_count += 1

    def _report(self, spec: AgentSpec, failure: Phrase) -> None:
        if not (self.is_on and (self._state.wakes.failure or self._in_doubt)):
            log.warning("%s: %s", one_line(spec.id), failure)
        self._state.note_failure(failure.render(spec.policy.language))
        self._agent_id = spec.id

    def _could_not_start(self) -> bool:
        return self._state.wakes.failure.startswith(tuple(map(_cannot_start("").render, LANGUAGES)))


def _cannot_start(error: str) -> Phrase:
    return Phrase("no run can start: {error}", error=error)
