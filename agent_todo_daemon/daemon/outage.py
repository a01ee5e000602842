"""Runs that fail through no fault of the agent's: what is said of that, and when to try again."""

from __future__ import annotations

import logging

from agent_todo_daemon.actions.reconcile import PassResult
from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.agents.state import AgentState, Failing
from agent_todo_daemon.core.alerts import Alert
from agent_todo_daemon.daemon.faults import Backoff
from agent_todo_daemon.language import Phrase, one_line, shortened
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
        self.refused: frozenset[str] = frozenset()  # Empty if the trouble is every agent's.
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
        if not (failure := self._failure()):
            return []
        title = Phrase("{agent}: its runs fail", agent=self._agent_id or agent_id)
        body = Phrase("Its tasks wait, and are tried again: {failure}", failure=failure)
        return [Alert("outage", title, body)]

    def note_acceptance(self) -> None:
        if not self._state.is_failing(Failing.PROVIDER):
            self._state.note_failure("")

    def note_work(self, spec: AgentSpec) -> None:
        """The model has called a tool, so its provider answers."""
        if self._is_anothers(spec):
            return
        self._in_doubt = self._failure()
        self._state.note_failure("")

    def note_sight(self, spec: AgentSpec, error: str) -> None:
        """The gateway has gone in the middle of a run, or with no `error` is back."""
        if error:
            failure = Phrase("its run is out of sight: {error}", error=_cut(error))
            self._report(spec, failure, Failing.SIGHT)
        else:
            self.note_work(spec)

    def note_end(self, spec: AgentSpec, ended: Ended, was_accepted: bool, is_old: bool) -> None:
        """A run `is_old` if an earlier daemon asked for it. Losing that one is no failure."""
        ending, error = ended.ending, _cut(ended.error)
        refused = self.refused
        if ending in (Ending.REPLIED, Ending.FAILED):
            if self._is_anothers(spec):
                return
            self._backoff.reset()
            self.refused = frozenset()
        if ending is Ending.REPLIED or self._state.is_failing(Failing.SIGHT):
            self._state.note_failure("")
        if ending is Ending.FAILED:  # That costs an attempt, so the task's own delay applies.
            self._report(spec, Phrase("its last run failed. {error}", error=error), Failing.COMMAND)
        elif ending is Ending.UNAVAILABLE and was_accepted:
            self._fail(spec, Phrase("the provider refuses: {error}", error=error), Failing.PROVIDER)
            self.refused = refused | {spec.id}
        elif ending is Ending.UNAVAILABLE and not is_old:
            self._fail(spec, Phrase("no run can start: {error}", error=error), Failing.START)
        elif ending is Ending.LOST and not is_old:
            # One is what a restart of the gateway costs. Only a second is worth a word.
            failure = Phrase("its runs end with no reply") if self.is_on else None
            self._fail(spec, failure, Failing.PROVIDER)
        self._in_doubt = ""

    def note_pass(self, result: PassResult) -> None:
        """A new task, `resume` and `doctor --wake` each allow a try at once."""
        known, self._open_ids = self._open_ids, None
        if self.is_on:
            self._open_ids = {task.id for task in result.queue.tasks if not task.is_finished}
        has_new_task = known is not None and not (self._open_ids or known) <= known
        if has_new_task or result.is_retry_asked:
            self._backoff.allow_one_try()

    def note_connection(self) -> bool:
        """The gateway is back. Tell whether a run was waiting for its next try."""
        if self._state.is_failing(Failing.START) and not self._open_ids:
            self._state.note_failure("")  # No run will show that it is over.
            self._state.save()
        was_held = bool(self.holds_until())
        self._backoff.allow_one_try()
        return was_held

    def _is_anothers(self, spec: AgentSpec) -> bool:
        """Agents that share a workspace may have different providers."""
        is_refusal = bool(self.refused) and self._state.is_failing(Failing.PROVIDER)
        return is_refusal and spec.id not in self.refused

    def _failure(self) -> str:
        is_outage = self._state.is_failing(Failing.START, Failing.PROVIDER, Failing.SIGHT)
        return self._state.wakes.failure if is_outage else self._in_doubt

    def _fail(self, spec: AgentSpec, failure: Phrase | None, failing: Failing) -> None:
        if failure:
            self._report(spec, failure, failing)
        self._backoff.fail()
        self.refused = frozenset()
        self.failed_count += 1

    def _report(self, spec: AgentSpec, failure: Phrase, failing: Failing) -> None:
        if not (self.is_on and self._failure()):
            log.warning("%s: %s", one_line(spec.id), failure)
        self._state.note_failure(failure.render(spec.policy.language), failing)
        self._agent_id = spec.id


def _cut(error: str) -> str:
    return shortened(error, _LONGEST_ERROR)
