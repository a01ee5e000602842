"""Commands that put something into agents' workspaces: the heartbeat block and the skill."""

from __future__ import annotations

import os
from collections.abc import Callable

from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.cli.setup import everyone, readable_fleet
from agent_todo_daemon.errors import AgentTodoError, NotFound
from agent_todo_daemon.language import Phrase, one_line
from agent_todo_daemon.openclaw import NEW
from agent_todo_daemon.openclaw.launcher import launching_skill
from agent_todo_daemon.queue import skills
from agent_todo_daemon.queue.agent import Agent
from agent_todo_daemon.queue.fleet import Fleet
from agent_todo_daemon.queue.heartbeat import script_in, set_up_block, set_up_scratch

Row = dict[str, str]


def setup_heartbeat(call: Call) -> Reply:
    fleet = readable_fleet(call)
    rows, exit_status = _for_each(call, fleet, lambda agent: [_set_up(call, fleet, agent)])
    lines = [one_line("- {workspace}: {action} ({state})".format_map(row)) for row in rows]
    if any(row["place"] == "scratch" for row in rows):
        where = Phrase("This OpenClaw reads the block from the agent's heartbeat scratch.")
        lines += ["", call.say(where)]
    if not call.args.write:
        lines += ["", call.say(Phrase("Nothing was written. Add --write to write the block."))]
    return Reply(rows, *lines, exit_status=exit_status)


def install_skill(call: Call) -> Reply:
    fleet = readable_fleet(call)
    rows, exit_status = _for_each(call, fleet, lambda agent: _install(fleet, agent))
    lines = []
    for row in rows:
        lines.append(one_line("- {path}: {action}".format_map(row)))
        if row["backup"]:
            lines.append(f"   backup: {one_line(row['backup'])}")
    if any(row["path"].endswith(skills.HOOK) for row in rows):
        how = Phrase("The hook is off until you run `openclaw hooks enable agent-todo-capture`.")
        lines += ["", call.say(how)]
    return Reply(rows, *lines, exit_status=exit_status)


def _for_each(call: Call, fleet: Fleet, act: Callable[[Agent], list[Row]]) -> tuple[list[Row], int]:
    """Act on the command's workspace or on all, going on past any that fails."""
    directory = fleet.directory
    if call.args.all:
        workspaces = list(dict.fromkeys(member.workspace for member in everyone(call, fleet)))
    else:
        workspaces = [call.locator.workspace(lambda: directory)]
    rows = []
    exit_status = 0
    for workspace in workspaces:
        try:
            rows += act(Agent(directory, directory.member_at(workspace), call.warn))
        except AgentTodoError as error:
            is_fault = not (call.args.all and isinstance(error, NotFound))
            call.complain("error" if is_fault else "warning", error)
            exit_status |= is_fault
    return rows, exit_status


def _set_up(call: Call, fleet: Fleet, agent: Agent) -> Row:
    write = call.args.write and not call.args.dry_run
    skill = launching_skill()
    uses_scratch = agent.member.openclaw == NEW and not skill
    if uses_scratch:
        differs = set_up_scratch(agent, write, fleet.openclaw)
    else:
        if write:
            _require_workspace(agent)
        differs = set_up_block(agent, write, skill and script_in(skill))
    if not (write or call.args.dry_run):
        action = "preview"
    elif differs:
        action = "updated" if write else "would update"
    else:
        action = "already configured"
    return {
        "workspace": agent.workspace,
        "action": action,
        "state": "updated" if differs else "ok",
        "place": "scratch" if uses_scratch else "file",
    }


def _install(fleet: Fleet, agent: Agent) -> list[Row]:
    _require_workspace(agent)
    return [
        {
            "workspace": agent.workspace,
            "path": installed.path,
            "action": "installed" if installed.is_changed else "up to date",
            "backup": installed.backup,
        }
        for installed in skills.install(agent, fleet)
    ]


def _require_workspace(agent: Agent) -> None:
    if not os.path.isdir(agent.workspace):
        raise NotFound(
            "The workspace {path} does not exist yet.",
            "OpenClaw creates it when the agent first runs; `agent-todo init` does so now.",
            path=agent.workspace,
        )
