"""Commands that move a task along. First lines and keys are those of agent-todo 1.2.1."""

from __future__ import annotations

from agent_todo_daemon.actions import commands, queries
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.cli.lines import announce, detail_lines
from agent_todo_daemon.core.leases import attempts_allowed, duration_text, lease_length
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.report import render_report
from agent_todo_daemon.core.selection import running_task
from agent_todo_daemon.core.task import PENDING
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase, one_line


def run_pending(call: Call) -> Reply:
    return _brief(call, (commands.claim if call.args.claim else queries.as_claimed)(call.agent))


def start(call: Call) -> Reply:
    return _brief(call, commands.start(call.agent, call.args.id))


def progress(call: Call) -> Reply:
    task = commands.progress(call.agent, call.args.id, call.args.note)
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
    task, can_go_on = commands.fail(call.agent, call.args.id, call.args.reason)
    return announce(
        "🔁 task failed" if task.status == PENDING else "🧱 task blocked",
        task,
        reason=task.blocked_reason or call.args.reason,
        attempts=f"{task.attempts} of {attempts_allowed(task, call.agent.policy)}",
        not_before=task.not_before if task.status == PENDING else "",
        next=_next(call, can_go_on),
    )


def block(call: Call) -> Reply:
    task, can_go_on = commands.block(call.agent, call.args.id, call.args.reason)
    return announce(
        "🧱 task blocked", task, reason=task.blocked_reason, next=_next(call, can_go_on)
    )


def unblock(call: Call) -> Reply:
    task, was_blocked = commands.unblock(call.agent, call.args.id, call.args.note)
    if was_blocked:
        return announce("✅ task unblocked", task, title=task.title)
    warning = Phrase("⚠️ Task [{id}] is {status}, not blocked.", id=task.id, status=task.status)
    return Reply(task, call.say(warning))


def cancel(call: Call) -> Reply:
    task = commands.cancel(call.agent, call.args.id, call.args.reason)
    return announce("❌ task cancelled", task, reason=task.result, repeat_ended=task.repeat)


def pause(call: Call) -> Reply:
    return _agent_state(call, "⏸️ agent paused", commands.pause(call.agent))


def resume(call: Call) -> Reply:
    return _agent_state(call, "▶️ agent resumed", commands.resume(call.agent))


def _agent_state(call: Call, headline: str, queue: Queue) -> Reply:
    agent_id = call.agent.spec.known_as()[0]
    task = running_task(queue)
    return Reply(
        {"agent_id": agent_id, "paused": queue.is_paused},
        f"{headline} [{one_line(agent_id)}]",
        *detail_lines(3, still_running=f"{task.short_id} {task.title}" if task else ""),
    )


def _next(call: Call, can_go_on: bool) -> str:
    return f"{call.agent.command} start" if can_go_on else ""


def _brief(call: Call, queue: Queue) -> Reply:
    return Reply(running_task(queue), call.agent.brief(queue, call.language))
