"""`doctor --wake`: proving that an agent wakes, and that we and OpenClaw mean the same agents."""

from __future__ import annotations

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from agent_todo_daemon.children import Children
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import running_task, takes_work
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.core.wakes import Wake, next_wake
from agent_todo_daemon.daemon.memory import Memory
from agent_todo_daemon.daemon.ring import ring
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.paths import real
from agent_todo_daemon.queue import commands, views
from agent_todo_daemon.queue.agent import Agent
from agent_todo_daemon.queue.fleet import Fleet

PATIENCE = 120


def roster_differences(fleet: Fleet) -> Iterator[AgentTodoError]:
    theirs = {name: real(path) for name, path in fleet.openclaw.workspaces().items()}
    ours = {member.id: member.workspace for member in fleet.directory.members if member.openclaw}
    for agent_id in theirs | ours:
        if theirs.get(agent_id) != ours.get(agent_id):
            yield Refused(
                "OpenClaw has {theirs} as the workspace of agent '{id}', and we have {ours}.",
                "Check openclaw.config and openclaw.profile, or set agents.{id}.workspace.",
                id=agent_id,
                theirs=theirs.get(agent_id) or Phrase("no folder"),
                ours=ours.get(agent_id) or Phrase("no folder"),
            )


def prove_wake(fleet: Fleet, agent: Agent, daemon_runs: bool) -> float:
    """Return the seconds until the agent took up a harmless task, which is never left open."""
    _refuse_unless_free(fleet, agent)
    memory = Memory(fleet.directory.origin.settings, agent.workspace)
    language = agent.policy.language
    began = time.monotonic()
    task = commands.add(
        agent,
        Phrase("A check that you can be woken").render(language),
        next_action=Phrase("Do nothing but mark this task done.").render(language),
        task_type="check",
        priority="urgent",
        max_attempts="1",
    )
    with ThreadPoolExecutor() as threads:
        try:
            queue = commands.claim(agent)
            ringing = None
            if not (daemon_runs and agent.policy.enabled and _is_due(agent, queue, memory)):
                wake, brief = Wake(task, "", 0), agent.brief(queue)
                ringing = threads.submit(ring, fleet, agent, wake, brief, memory, Children())
            return _wait_for_answer(fleet, agent, task, ringing, began)
        finally:
            with suppress(Refused):
                commands.cancel(agent, task.id, Phrase("the check is over").render(language))


def _refuse_unless_free(fleet: Fleet, agent: Agent) -> None:
    if fleet.way_to_wake(agent.member) == "off":
        raise Refused(
            "Agent '{id}' has no way to be woken.",
            "Install OpenClaw, or set `wake` for it in the settings.",
            id=agent.member.id,
        )
    queue = views.settled(agent)
    current = running_task(queue)
    if (current and current.is_started) or not takes_work(queue, agent.policy, agent.now()):
        raise Refused(
            "Agent '{id}' is at work, paused or outside its active hours, so it was not woken.",
            "Try again when it is free.",
            id=agent.member.id,
        )


def _is_due(agent: Agent, queue: Queue, memory: Memory) -> bool:
    """Tell whether the daemon sends this wake now, or is holding back after unanswered ones."""
    wake = next_wake(queue, memory.wakes, agent.policy, agent.now())
    return not memory.wakes.failure and (wake is None or wake.due <= time.time())


def _wait_for_answer(
    fleet: Fleet, agent: Agent, task: Task, ringing: Future[None] | None, began: float
) -> float:
    answered_after = None
    while (waited := time.monotonic() - began) < PATIENCE:
        task = agent.store.read().find(task.id)
        if task.heard_at and answered_after is None:
            answered_after = waited
        if task.heard_at and not task.is_started:
            break
        if ringing and ringing.done():
            ringing.result()
        elif not ringing:
            memory = Memory(fleet.directory.origin.settings, agent.workspace)
            if memory.wakes.failure:
                raise Refused("{failure}", failure=memory.wakes.failure)
        time.sleep(0.1)
    if answered_after is None:
        raise Refused(
            "Agent '{id}' did not take up the task within {seconds} s.",
            "Check that its model answers, and that it may run commands.",
            id=agent.member.id,
            seconds=PATIENCE,
        )
    return answered_after
