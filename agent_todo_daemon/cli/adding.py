"""Commands that add or describe work. First lines and keys are those of agent-todo 1.2.1."""

from __future__ import annotations

from agent_todo_daemon.actions import commands
from agent_todo_daemon.actions.dispatch import dispatch_by_name
from agent_todo_daemon.cli.arguments import DETAIL_NAMES
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.cli.lines import announce, describe, detail_lines, newer_details
from agent_todo_daemon.core.task import all_fields
from agent_todo_daemon.errors import WrongUsage
from agent_todo_daemon.language import one_line
from agent_todo_daemon.parsing.steps import split_steps
from agent_todo_daemon.workspace.store import TASKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def init(call: Call) -> Reply:
    commands.init(call.agent)
    path = call.agent.files.path(TASKS)
    value = {"workspace": call.agent.workspace, "tasks": path}
    return Reply(value, f"✅ agent-todo queue initialized: {one_line(path)}")


def add(call: Call) -> Reply:
    return describe("✅ task queued", commands.add(call.agent, call.args.title, **_details(call)))


def edit(call: Call) -> Reply:
    details = _details(call, "title")
    if not details:
        raise WrongUsage("No change was given.", "`agent-todo edit --help` lists the flags.")
    return describe("✅ task edited", commands.edit(call.agent, call.args.id, **details))


def dispatch(call: Call) -> Reply:
    args = call.args
    task, workspace = dispatch_by_name(
        call.agent, args.to_agent, args.title, not args.no_follow_up, **_details(call)
    )
    return announce(
        "✅ task dispatched",
        task,
        to_agent=task.owner_agent_id,
        workspace=workspace,
        title=task.title,
        **newer_details(task),
    )


def plan(call: Call) -> Reply:
    texts = split_steps(call.args.steps)
    parent, steps = commands.plan(call.agent, call.args.title, texts, **_details(call))
    lines = [announce("📋 parent plan", parent, title=parent.title, **newer_details(parent)).text]
    for number, step in enumerate(steps, start=1):
        before = ",".join(step.depends_on)
        lines.append(announce(f"✅ child {number}", step, title=step.title, depends_on=before).text)
    lines.append(f"📦 plan queued: {one_line(parent.title)}")
    lines += detail_lines(3, parent=parent.id, steps=str(len(steps)))
    return Reply(all_fields(parent) | {"steps": [all_fields(step) for step in steps]}, *lines)


def _details(call: Call, *more: str) -> dict[str, Any]:
    given = {name: getattr(call.args, name, None) for name in (*DETAIL_NAMES, *more)}
    return {name: value for name, value in given.items() if value is not None}
