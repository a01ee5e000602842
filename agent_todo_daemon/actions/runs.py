"""A run's part in a pass: taking the news of the last one, and opening the next."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from agent_todo_daemon.actions.waiting import read_verdicts_wait
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.core import lifecycle, runs
from agent_todo_daemon.core.brief import render_nudge, render_run_brief
from agent_todo_daemon.core.details import LONGEST_TEXT
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import running_task, takes_work
from agent_todo_daemon.core.task import Run, Task, new_id
from agent_todo_daemon.core.waits import Wait
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.language import Phrase, shortened
from agent_todo_daemon.parsing.verdicts import Reading, Verdict, read_reply
from agent_todo_daemon.runtimes.base import Ended, Ending


@dataclass(frozen=True)
class RunNews:
    """What the daemon has seen of one run so far."""

    run_id: str
    accepted_at: datetime | None = None
    active_at: datetime | None = None
    ended: Ended | None = None
    check_failure: str = ""


@dataclass(frozen=True)
class RunPlan:
    """How a task is to be run. `context` is what its chat adds to the brief."""

    runtime: str
    session: str = ""
    context: str = ""


@dataclass(frozen=True)
class NewRun:
    """A run that has been stored, and is to be started."""

    task: Task
    run: Run
    message: str


# Returns None for a task that is not for a run, and raises `Refused` for one that may not have one.
Planner = Callable[[AgentSpec, Task], RunPlan | None]


def take_news(agent: Agent, queue: Queue, news: RunNews, now: datetime) -> None:
    found = next(
        ((t, r) for t in queue.active() if (r := t.open_run) and r.id == news.run_id), None
    )
    if not found:
        return
    task, run = found
    if news.accepted_at:
        runs.accept(queue, task, run, agent.policy, agent.policy.local(news.accepted_at))
    if news.active_at:
        runs.renew_lease(task, run, agent.policy.local(news.active_at), agent.policy, now)
    if news.ended:
        _end(agent, queue, task, run, news.ended, news.check_failure, now)


def open_next(agent: Agent, queue: Queue, planner: Planner, now: datetime) -> NewRun | None:
    """Store a run for the task that is claimed, or that owes a verdict."""
    task = task_for_run(agent, queue, now)
    if task is None:
        return None
    owner, policy = agent.owner_of(task), agent.policy
    try:
        plan = planner(owner, task)
    except Refused as refusal:
        reason = "\n\n".join(filter(None, [refusal.render(policy.language), task.first_reply]))
        lifecycle.mark_blocked(queue, task, reason, policy, now)
        return None
    if plan is None:
        return None
    if plan.runtime == "openclaw" and runs.has_lapsed_before_runs(task):
        runs.take_up_lapsed(task, now)
    run = Run({})
    run.id, run.agent_id, run.runtime, run.session = new_id(), owner.id, plan.runtime, plan.session
    runs.ask(task, run, now)
    if task.awaits_verdict:
        return NewRun(task, run, render_nudge(task, bool(plan.session), policy.language))
    brief = render_run_brief(
        queue, task, agent.command, plan.context, owner.policy, policy.language
    )
    return NewRun(task, run, brief)


def task_for_run(agent: Agent, queue: Queue, now: datetime) -> Task | None:
    """One that was started some other way is left to whoever started it."""
    task = running_task(queue)
    if task is None or runs.open_run_in(queue):
        return None
    is_new = not task.is_started and takes_work(queue, agent.policy, now)
    return task if is_new or task.awaits_verdict else None


def reading_of(reply: str) -> Reading:
    reading = read_reply(reply)
    return reading._replace(note=shortened(reading.note, LONGEST_TEXT - 1))


def _end(
    agent: Agent, queue: Queue, task: Task, run: Run, ended: Ended, failure: str, now: datetime
) -> None:
    policy = agent.policy
    if ended.tokens is not None:
        run.tokens = ended.tokens
    reading = reading_of(ended.reply)
    if ended.ending is Ending.REPLIED:
        wait = _wait_in(reading, agent, task, now)
        runs.end_with_reply(queue, task, run, reading, wait, failure, policy, now)
        return
    if ended.ending is Ending.FAILED:
        runs.end_in_failure(queue, task, run, ended.error, policy, now)
    else:
        words = ended.error or _WORDS.get(ended.ending, Phrase("?")).render(policy.language)
        runs.end_unfinished(queue, task, run, ended.ending, words, ended.did_work, policy, now)
    lifecycle.keep_late_note(queue, task, reading.note, now)


_WORDS = {
    Ending.STOPPED: Phrase("the run was stopped"),
    Ending.LOST: Phrase("the run was lost, as in a restart"),
}


def _wait_in(reading: Reading, agent: Agent, task: Task, now: datetime) -> Wait | None:
    if reading.verdict is Verdict.WAIT:
        with suppress(AgentTodoError):
            policy = agent.owner_of(task).policy
            return read_verdicts_wait(reading.argument, agent.workspace, policy, now)
    return None
