"""Commands that change a queue. First lines and keys are those of agent-todo 1.2.1."""

from __future__ import annotations

from agent_todo_daemon.cli.arguments import TASK_DETAILS
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.report import render_report
from agent_todo_daemon.core.selection import running_task
from agent_todo_daemon.core.steps import split_steps
from agent_todo_daemon.core.task import Task, all_fields
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase, one_line
from agent_todo_daemon.queue import commands
from agent_todo_daemon.workspace.store import TASKS


def init(call: Call) -> Reply:
    commands.init(call.agent)
    path = call.agent.files.path(TASKS)
    value = {"workspace": call.agent.workspace, "tasks": path}
    return Reply(value, f"✅ agent-todo queue initialized: {one_line(path)}")


def add(call: Call) -> Reply:
    task = commands.add(call.agent, call.args.title, **_details(call))
    return _announce(
        "✅ task queued",
        task,
        title=task.title,
        type=task.task_type,
        owner_agent_id=task.owner_agent_id,
        deadline=task.deadline,
        next_action=task.next_action,
        priority=unusual_priority(task),
    )


def dispatch(call: Call) -> Reply:
    sender = call.agent
    member = call.locator.directory().find(call.args.to_agent, also=sender.member)
    receiver = call.locator.agent_at(member.workspace)
    task = commands.dispatch(sender, receiver, call.args.title, **_details(call))
    return _announce(
        "✅ task dispatched",
        task,
        to_agent=task.owner_agent_id,
        workspace=receiver.workspace,
        title=task.title,
    )


def plan(call: Call) -> Reply:
    texts = split_steps(call.args.steps)
    parent, steps = commands.plan(call.agent, call.args.title, texts, **_details(call))
    lines = [_announce("📋 parent plan", parent, title=parent.title).text]
    for number, step in enumerate(steps, start=1):
        before = ",".join(step.depends_on)
        lines.append(
            _announce(f"✅ child {number}", step, title=step.title, depends_on=before).text
        )
    lines.append(f"📦 plan queued: {one_line(parent.title)}")
    lines += detail_lines(3, parent=parent.id, steps=str(len(steps)))
    return Reply(all_fields(parent) | {"steps": [all_fields(step) for step in steps]}, *lines)


def run_pending(call: Call) -> Reply:
    return _brief(call, (commands.claim if call.args.claim else commands.peek)(call.agent))


def start(call: Call) -> Reply:
    return _brief(call, commands.start(call.agent, call.args.id))


def done(call: Call) -> Reply:
    task, _ = commands.done(call.agent, call.args.id, call.args.note)
    if call.args.note and call.args.note != task.result:
        call.warn(
            Refused(
                "Task {id} was already done, and its first result stands.",
                "Any note was kept in its history: `agent-todo show {id}`.",
                id=task.short_id,
            )
        )
    return Reply(
        task,
        _announce("✅ task done", task, title=task.title).text,
        "",
        "═══ completion report ═══",
        render_report(task, call.language),
    )


def block(call: Call) -> Reply:
    task = commands.block(call.agent, call.args.id, call.args.reason)
    return _announce("🧱 task blocked", task, reason=task.blocked_reason)


def unblock(call: Call) -> Reply:
    task, was_blocked = commands.unblock(call.agent, call.args.id)
    if was_blocked:
        return _announce("✅ task unblocked", task, title=task.title)
    warning = Phrase("⚠️ Task [{id}] is {status}, not blocked.", id=task.id, status=task.status)
    return Reply(task, call.say(warning))


def cancel(call: Call) -> Reply:
    task = commands.cancel(call.agent, call.args.id, call.args.reason)
    return _announce("❌ task cancelled", task, reason=task.result)


def detail_lines(indent: int, /, **details: str) -> list[str]:
    """Leave out what is empty, except the title, which 1.2.1 allowed to be so."""
    return [
        f"{' ' * indent}{key}: {one_line(value)}"
        for key, value in details.items()
        if value or key == "title"
    ]


def unusual_priority(task: Task) -> str:
    return "" if task.priority == Task.priority else task.priority


def _announce(headline: str, task: Task, /, **details: str) -> Reply:
    return Reply(task, f"{headline} [{task.id}]", *detail_lines(3, **details))


def _brief(call: Call, queue: Queue) -> Reply:
    return Reply(running_task(queue), call.agent.brief(queue, call.language))


def _details(call: Call) -> dict[str, object]:
    names = (flag.removeprefix("--").replace("-", "_") for flag, _ in TASK_DETAILS)
    return {name: getattr(call.args, name) for name in names}
