"""Commands that move a task along. First lines and keys are those of agent-todo 1.2.1."""

from __future__ import annotations

import os

from agent_todo_daemon.actions import commands, queries
from agent_todo_daemon.actions.waiting import read_wait
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.cli.lines import announce
from agent_todo_daemon.core.clock import duration_text
from agent_todo_daemon.core.leases import attempts_allowed, lease_length
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.report import render_report
from agent_todo_daemon.core.selection import awaited
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase


def run_pending(call: Call) -> Reply:
    take = commands.claim if call.args.claim else queries.as_claimed
    return _brief(call, *take(call.agent, call.is_named))


def start(call: Call) -> Reply:
    return _brief(call, *commands.start(call.agent, call.args.id, call.is_named))


def progress(call: Call) -> Reply:
    task = commands.progress(call.agent, call.args.id, call.args.note, call.args.attempt)
    lease = duration_text(lease_length(task, call.agent.policy))
    return announce("📝 progress noted", task, title=task.title, lease=lease)


def done(call: Call) -> Reply:
    task, can_go_on = commands.done(call.agent, call.args.id, call.args.note)
    if call.args.note and call.args.note != task.result:
        call.warn(
            Refused(
                "Task {id} was already done, and its first result stands.",
                "Any note was kept in its history: `agent-todo show {id}`.",
                id=task.short_id,
            )
        )
    posted = Phrase("the daemon posts the result to the topic, so do not paste the report there")
    forum = call.say(posted) if task.post_owed else ""
    return Reply(
        task,
        announce(
            "✅ task done", task, title=task.title, forum=forum, next=_next(call, can_go_on)
        ).text,
        "",
        "═══ completion report ═══",
        render_report(task, call.report_language),
    )


def fail(call: Call) -> Reply:
    task, can_go_on = commands.fail(call.agent, call.args.id, call.args.reason, call.args.attempt)
    return announce(
        "🔁 task failed" if task.status == Status.PENDING else "🧱 task blocked",
        task,
        reason=task.blocked_reason or call.args.reason,
        attempts=f"{task.attempts} of {attempts_allowed(task, call.agent.policy)}",
        not_before=task.text_of("not_before") if task.status == Status.PENDING else "",
        next=_next(call, can_go_on),
    )


def block(call: Call) -> Reply:
    task, can_go_on = commands.block(call.agent, call.args.id, call.args.reason, call.args.attempt)
    return announce(
        "🧱 task blocked", task, reason=task.blocked_reason, next=_next(call, can_go_on)
    )


def wait(call: Call) -> Reply:
    agent, args = call.agent, call.args
    policy = agent.owner_of(agent.store.read().find(args.id)).policy
    what = read_wait(vars(args), os.getcwd(), policy, agent.now())
    task, can_go_on = commands.wait(agent, args.id, what, args.note, args.attempt)
    until = call.say(awaited(task)) if task.wait_since else ""
    return announce("⏸️ task waiting", task, until=until, next=_next(call, can_go_on))


def _next(call: Call, can_go_on: bool) -> str:
    return f"{call.agent.command} start" if can_go_on else ""


def _brief(call: Call, queue: Queue, task: Task | None) -> Reply:
    return Reply(task, call.agent.brief(queue, task, call.language))
