"""Commands that add or describe work. First lines and keys are those of agent-todo 1.2.1."""

from __future__ import annotations

from agent_todo_daemon.actions import adding
from agent_todo_daemon.actions.causes import Caller
from agent_todo_daemon.cli.arguments import DETAIL_NAMES
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.cli.lines import announce, describe, detail_lines, newer_details
from agent_todo_daemon.core.task import Task, all_fields
from agent_todo_daemon.errors import WrongUsage
from agent_todo_daemon.language import one_line
from agent_todo_daemon.workspace.files import TASKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def init(call: Call) -> Reply:
    adding.init(call.agent)
    path = call.agent.files.path(TASKS)
    value = {"workspace": call.agent.workspace, "tasks": path}
    return Reply(value, f"✅ agent-todo queue initialized: {one_line(path)}")


def add(call: Call) -> Reply:
    task = adding.add(call.agent, call.args.title, **_new_details(call))
    return _with_schedule(call, describe(_headline("✅ task queued", task), task), task)


def edit(call: Call) -> Reply:
    from agent_todo_daemon.actions import steering  # `add` is spared this import.

    details = _details(call, "title")
    if not details:
        raise WrongUsage("No change was given.", "`agent-todo edit --help` lists the flags.")
    task = steering.edit(call.agent, call.args.id, caller=Caller.of_process(), **details)
    return _with_schedule(call, describe("✅ task edited", task), task)


def dispatch(call: Call) -> Reply:
    from agent_todo_daemon.actions.dispatch import dispatch_by_name

    args = call.args
    task, workspace = dispatch_by_name(
        call.agent, args.to_agent, args.title, not args.no_follow_up, **_new_details(call)
    )
    reply = announce(
        _headline("✅ task dispatched", task),
        task,
        to_agent=task.owner_agent_id,
        workspace=workspace,
        title=task.title,
        **newer_details(task),
    )
    return _with_schedule(call, reply, task)


def plan(call: Call) -> Reply:
    from agent_todo_daemon.parsing.steps import split_steps

    texts = [step for typed in call.args.steps for step in split_steps(typed)]
    parent, steps = adding.plan(call.agent, call.args.title, texts, **_new_details(call))
    first = announce("📋 parent plan", parent, title=parent.title, **newer_details(parent))
    lines = [_with_schedule(call, first, parent).text]
    for number, step in enumerate(steps, start=1):
        before = ",".join(step.depends_on)
        lines.append(announce(f"✅ child {number}", step, title=step.title, depends_on=before).text)
    lines.append(f"{_headline('📦 plan queued', parent)}: {one_line(parent.title)}")
    lines += detail_lines(3, parent=parent.id, steps=str(len(steps)))
    return Reply(all_fields(parent) | {"steps": [all_fields(step) for step in steps]}, *lines)


def _headline(queued: str, task: Task) -> str:
    """With `--key`, the task may be an earlier one that will never run again."""
    return f"⚠️ task already {task.status}" if task.is_finished else queued


def _with_schedule(call: Call, reply: Reply, task: Task) -> Reply:
    """Say a new schedule back in words, with its next runs, so that a misreading shows."""
    if call.args.repeat and task.repeat and (first := task.scheduled_for) and not task.is_finished:
        from itertools import islice

        from agent_todo_daemon.parsing import repeats

        first = first.astimezone(call.agent.policy.zone())
        runs = [] if task.claimed_at else [first]
        if not repeats.counts_from_done(task.repeat):
            runs += islice(repeats.runs_after(task.repeat, first), 3 - len(runs))
        times = ", ".join(f"{run:%a %Y-%m-%d %H:%M}" for run in runs)
        words = repeats.describe(task.repeat, call.language)
        reply.text = "\n".join([reply.text, *detail_lines(3, schedule=words, next_runs=times)])
    return reply


def _new_details(call: Call) -> dict[str, Any]:
    return _details(call) | {"caller": Caller.of_process()}


def _details(call: Call, *more: str) -> dict[str, Any]:
    given = {name: getattr(call.args, name, None) for name in (*DETAIL_NAMES, *more)}
    return {name: value for name, value in given.items() if value is not None}
