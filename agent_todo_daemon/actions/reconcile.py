"""The one pass that every file event, tick, timer and end of a run leads to."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from agent_todo_daemon.actions import runs
from agent_todo_daemon.actions.heartbeat import Waking, maintain_block
from agent_todo_daemon.actions.transaction import transaction
from agent_todo_daemon.agents.agent import CACHE, Agent
from agent_todo_daemon.core import lifecycle, upkeep
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import next_ready, running_task, task_in_run
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.workspace.archive import ARCHIVE
from agent_todo_daemon.workspace.files import DATA_FOLDER
from agent_todo_daemon.workspace.store import LAST_GOOD

News = Callable[[Queue, datetime], None]


@dataclass(frozen=True)
class PassInput:
    """What the daemon brings to a pass.

    `news` are changes that it has to make, such as a run's end. `may_take` says which tasks it may
    claim now. With a `planner`, it has room for a run. `gets_run` says which tasks will have one
    as soon as there is room.
    """

    news: Sequence[News]
    may_take: Callable[[Task], bool]
    planner: runs.Planner | None
    gets_run: Callable[[Task], bool]
    waking: Waking


@dataclass(frozen=True)
class PassResult:
    """What a pass left, and when the workspace next needs one if nothing changes in it."""

    queue: Queue
    new_run: runs.NewRun | None
    block_change: str
    is_retry_asked: bool
    wants_tick: bool
    next_due: float


def reconcile(agent: Agent, now: datetime, given: PassInput) -> PassResult:
    """Bring one workspace up to date, writing only what differs."""

    def take_news(queue: Queue) -> None:
        for apply in given.news:
            apply(queue, now)

    with transaction(agent, now, take_news) as queue:
        agent.files.remove_leftovers(DATA_FOLDER)
        is_retry_asked = agent.store.take_retry_request()
        lifecycle.claim(queue, agent.policy, now, given.may_take)
        new_run = runs.open_next(agent, queue, given.planner, now) if given.planner else None
    queue.close_archive()
    agent.files.match_modes([LAST_GOOD, ARCHIVE, CACHE, agent.policy.inbox])
    return PassResult(
        queue=queue,
        new_run=new_run,
        block_change=_keep_block_for(agent, queue, given, now),
        is_retry_asked=is_retry_asked,
        # Only the sender can notice that a hand-off has vanished with its receiver's queue.
        wants_tick=next_ready(queue, now) is not None
        or any(task.is_delegated and not task.relayed for task in queue.unfinished()),
        next_due=upkeep.next_due(queue, agent.policy, now).timestamp(),
    )


def _keep_block_for(agent: Agent, queue: Queue, given: PassInput, now: datetime) -> str:
    """A heartbeat must not begin what a run has, or is about to be given."""
    if in_run := task_in_run(queue, now):
        is_accepted = not in_run.is_only_claimed
        return keep_block(agent, Waking.WORKS if is_accepted else given.waking, is_busy=False)
    task = running_task(queue)
    is_busy = task is not None and (task.is_started or not given.gets_run(task))
    return keep_block(agent, given.waking, is_busy)


def keep_block(agent: Agent, waking: Waking, is_busy: bool) -> str:
    try:
        return maintain_block(agent, waking, is_busy)
    except AgentTodoError as error:
        agent.warn(error)  # The user's file must not hold up the inbox.
        return ""
