"""What every runtime offers: it starts an agent's turn, reports on it, and can stop it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

from agent_todo_daemon.crashes import log_crash


@dataclass(frozen=True)
class RunRequest:
    """One turn to be given to an agent. The same request is used to find the run again.

    `run_id` is never used twice. `session` is the conversation that the turn belongs to, for a
    runtime that has them. `folder` is a private one of the daemon's, for this agent's runs. It
    may not exist yet. `spared` names the processes that tasks wait for, whenever it is asked.
    """

    run_id: str
    agent_id: str
    workspace: str
    task_id: str
    message: str
    session: str
    folder: str
    spared: Callable[[], Collection[int]] = field(default=tuple, compare=False)


class Ending(StrEnum):
    """How a run ended, as far as the runtime can tell. It never judges this by the reply."""

    REPLIED = "replied"  # The turn ran to its end, though the reply may be empty.
    FAILED = "failed"  # The agent's own program failed, which spends the attempt.
    UNAVAILABLE = "unavailable"  # The provider or the gateway failed, or the run was not accepted.
    STOPPED = "stopped"  # `Run.stop` ended it.
    LOST = "lost"  # It no longer runs, and left no reply.


@dataclass(frozen=True)
class Accepted:
    """The runtime has the request, so the turn may cost money from now on."""


@dataclass(frozen=True)
class Activity:
    """The turn shows signs of life. This may come many times a second.

    Now and then it has `tokens`, the sum so far, by which a turn that never ends can be stopped.
    """

    used_tool: bool = False
    tokens: int | None = None


@dataclass(frozen=True)
class OutOfSight:
    """The run cannot be asked about. `error` says why, and is "" once it can be again."""

    error: str


@dataclass(frozen=True)
class Ended:
    """The last event of a run.

    `error` has the provider's or the program's own words. `tokens` is the sum over the run, or
    None if the runtime gives none. `did_work` is false only if the turn surely changed nothing.
    """

    ending: Ending
    reply: str = ""
    error: str = ""
    tokens: int | None = None
    did_work: bool = True


RunEvent = Accepted | Activity | OutOfSight | Ended
Report = Callable[[RunEvent], None]


def ending_after_crash(error: Exception) -> Ended:
    """End a run that a fault of ours left unwatched."""
    return Ended(Ending.LOST, error=str(log_crash(error)))


class Run(Protocol):
    """A turn that is being watched."""

    def stop(self) -> None:
        """Ask for the turn and its commands to be stopped, except those that are spared.

        `Ended` follows once they are.
        """


class Runtime(Protocol):
    """A way to give an agent a turn. Only `check` waits, and only `check` raises an error.

    `report` may be called on any thread. It gets at most one `Accepted`, then any `Activity`, and
    then exactly one `Ended`. A run that is not accepted ends as `UNAVAILABLE`, with no work done.
    `OutOfSight` may come at any time before the end.
    """

    def start(self, request: RunRequest, report: Report) -> Run:
        """Begin a turn. While the runtime is out of sight, an accepted run stays open."""

    def reattach(self, request: RunRequest, report: Report) -> Run:
        """Watch a run that an earlier daemon asked for. This never begins a turn.

        The request has no message. The run may be going on, be over, or never have arrived.
        """

    def check(self) -> None:
        """Raise the `AgentTodoError` that says why no run could start now, if there is one."""
