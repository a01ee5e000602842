"""Commands that put something into agents' workspaces: the heartbeat block and the skill."""

from __future__ import annotations

import os
from collections.abc import Callable

from agent_todo_daemon.actions import skills
from agent_todo_daemon.actions.heartbeat import script_in, set_up_block, set_up_scratch
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.cli.agents import everyone, readable_config
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.errors import AgentTodoError, NotFound
from agent_todo_daemon.language import Phrase, one_line
from agent_todo_daemon.openclaw import NEW, agent_settings
from agent_todo_daemon.openclaw.config import Config
from agent_todo_daemon.openclaw.launcher import launching_skill

Row = dict[str, str]


def setup_heartbeat(call: Call) -> Reply:
    loaded = readable_config(call)
    rows, exit_status = _for_each(call, loaded, lambda agent: [_set_up(call, loaded, agent)])
    lines = [one_line("- {workspace}: {action} ({state})".format_map(row)) for row in rows]
    if any(row["place"] == "scratch" for row in rows):
        where = Phrase("This OpenClaw reads the block from the agent's heartbeat scratch.")
        lines += ["", call.say(where)]
    if not call.args.write:
        lines += ["", call.say(Phrase("Nothing was written. Add --write to write the block."))]
    return Reply(rows, *lines, exit_status=exit_status)


def install_skill(call: Call) -> Reply:
    loaded = readable_config(call)
    rows, exit_status = _for_each(call, loaded, lambda agent: _install(call, loaded, agent))
    for hook in skills.old_hooks(loaded, [row["workspace"] for row in rows]):
        workspace, backup = os.path.dirname(os.path.dirname(hook)), skills.set_aside(hook)
        rows.append({"workspace": workspace, "path": hook, "action": "removed", "backup": backup})
    lines = []
    for row in rows:
        lines.append(one_line("- {path}: {action}".format_map(row)))
        if row["backup"]:
            lines.append(f"   backup: {one_line(row['backup'])}")
    return Reply(rows, *lines, exit_status=exit_status)


def _for_each(
    call: Call, loaded: LoadedConfig, act: Callable[[Agent], list[Row]]
) -> tuple[list[Row], int]:
    """Act on the command's workspace or on all, going on past any that fails."""
    registry = loaded.registry
    if call.args.all:
        workspaces = list(dict.fromkeys(spec.workspace for spec in everyone(call, loaded)))
    else:
        workspaces = [call.locator.workspace(lambda: registry)]
    rows = []
    exit_status = 0
    for workspace in workspaces:
        try:
            rows += act(Agent(registry, registry.spec_at(workspace), call.warn))
        except AgentTodoError as error:
            is_fault = not (call.args.all and isinstance(error, NotFound))
            call.complain("error" if is_fault else "warning", error)
            exit_status |= is_fault
    return rows, exit_status


def _set_up(call: Call, loaded: LoadedConfig, agent: Agent) -> Row:
    write = call.args.write and not call.args.dry_run
    skill = launching_skill()
    uses_scratch = agent.spec.openclaw == NEW and not skill
    no_route = None
    if uses_scratch:
        differs = set_up_scratch(agent, write, loaded.openclaw)
        if no_route := agent_settings.missing_route(loaded.config or Config(), agent.spec.id):
            call.warn(no_route)
    else:
        if write:
            require_workspace(agent)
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
        "state": "no-route" if no_route else "updated" if differs else "ok",
        "place": "scratch" if uses_scratch else "file",
    }


def _install(call: Call, loaded: LoadedConfig, agent: Agent) -> list[Row]:
    require_workspace(agent)
    hidden = agent_settings.hidden_skill(loaded.config or Config(), agent.spec.id)
    if hidden and agent.spec.openclaw:
        call.warn(hidden)
    return [
        {
            "workspace": agent.workspace,
            "path": installed.path,
            "action": "installed" if installed.is_changed else "up to date",
            "backup": installed.backup,
        }
        for installed in skills.install(agent)
    ]


def require_workspace(agent: Agent) -> None:
    if not os.path.isdir(agent.workspace):
        raise NotFound(
            "The workspace {path} does not exist yet.",
            "OpenClaw creates it when the agent first runs; `agent-todo init` does so now.",
            path=agent.workspace,
        )
