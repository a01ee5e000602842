"""`agent-todo setup`: say what will be done, ask, do it, and end with `doctor`."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable

from agent_todo_daemon.actions import setup as actions
from agent_todo_daemon.actions.setup import Step
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.agents.instance import running_daemon
from agent_todo_daemon.cli.agents import readable_config
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.cli.doctor import doctor
from agent_todo_daemon.cli.install import require_workspace
from agent_todo_daemon.cli.parsing import parse
from agent_todo_daemon.cli.service import service, settings_for_service
from agent_todo_daemon.daemon.service.install import service_for_this_system
from agent_todo_daemon.errors import AgentTodoError, Refused, WrongUsage
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.openclaw.agent_settings import hidden_skill
from agent_todo_daemon.openclaw.config import Config

_DAEMON_START_LIMIT = 15


def setup(call: Call) -> Reply:
    call.args.config = settings_for_service(call)  # The plugin must use the daemon's settings.
    loaded = readable_config(call)
    steps = _steps(call, loaded)
    if steps:
        _tell(
            call, call.say(Phrase("This will:")), *(f"- {call.say(s.description)}" for s in steps)
        )
        _ask(call)
    rows = [_take(call, step) for step in steps]
    value: dict[str, object] = {"steps": rows}
    has_failed = any(row["error"] for row in rows)
    lines = [] if steps else [call.say(Phrase("There was nothing left to do."))]
    if any(row["part"] == "plugin" and not row["error"] for row in rows):
        restart = Phrase(
            "If OpenClaw's gateway is running, restart it: `openclaw gateway restart`."
        )
        lines.append(call.say(restart))
    if call.args.undo:
        lines.append(call.say(Phrase("The queues and their tasks are left as they are.")))
        return Reply(value, *lines, exit_status=has_failed)
    checked = _as_command(call, doctor, "doctor")
    exit_status = has_failed or checked.exit_status
    return Reply(
        value | {"doctor": checked.value}, *lines, "", checked.text, exit_status=exit_status
    )


def _steps(call: Call, loaded: LoadedConfig) -> list[Step]:
    registry = loaded.registry
    agents = [Agent(registry, spec, call.warn) for spec in registry.workspaces().values()]
    present = [agent for agent in agents if os.path.isdir(agent.workspace)]
    path = "" if call.args.no_service else service_for_this_system().path
    if call.args.undo:
        what = Phrase("stop the service, and remove {path}", path=path)
        stop = Step("service", what, lambda: _manage_service(call, loaded, "uninstall"))
        steps = [stop] * os.path.lexists(path) + list(actions.steps_to_undo(loaded, present))
        return steps and [*steps, actions.step_to_remove_blocks(present)]
    _warn_of_gaps(call, loaded, agents)
    what = Phrase("run the daemon as a service, from {path}", path=path)
    start = Step("service", what, lambda: _manage_service(call, loaded, "install"))
    return [*actions.steps_to_set_up(loaded, present), *[start] * bool(path)]


def _warn_of_gaps(call: Call, loaded: LoadedConfig, agents: list[Agent]) -> None:
    for agent in agents:
        try:
            require_workspace(agent)
        except AgentTodoError as error:
            later = Phrase("Run `agent-todo setup` again once it does, to give it the skills.")
            call.warn(Refused("{cause}", "{later}", cause=error.cause, later=later))
        if agent.spec.openclaw and (
            hidden := hidden_skill(loaded.config or Config(), agent.spec.id)
        ):
            call.warn(hidden)
    if not actions.takes_plugin(loaded):
        call.warn(
            Refused(
                "OpenClaw was not found, so the plugin for chats is left out.",
                "If you use it, put `openclaw` on the PATH and run this again.",
            )
        )


def _ask(call: Call) -> None:
    if call.args.yes:
        return
    if sys.stdin is None or not sys.stdin.isatty():
        raise WrongUsage("Nothing was changed, as there is no terminal to ask at.", "Add --yes.")
    print(call.say(Phrase("Go ahead? [y/N] ")), end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes", "是"):
        raise Refused("Nothing was changed.")


def _take(call: Call, step: Step) -> dict[str, str]:
    """One step that fails holds up no other, and a second `setup` tries it again."""
    row = {"part": step.part, "description": call.say(step.description), "error": ""}
    try:
        step.do()
    except AgentTodoError as error:
        call.complain("error", error)
        return row | {"error": error.render(call.language)}
    _tell(call, f"✅ {row['description']}")
    return row


def _manage_service(call: Call, loaded: LoadedConfig, action: str) -> None:
    reply = _as_command(call, service, "service", action)
    _tell(call, reply.text)
    if isinstance(reply.value, dict) and reply.value["commands_left"]:
        raise Refused("The service manager did not do its part.", "Run the commands above.")
    give_up = time.monotonic() + _DAEMON_START_LIMIT
    while action == "install" and time.monotonic() < give_up:  # Or `doctor` would miss it.
        if running_daemon(loaded.registry.origin.settings):
            break
        time.sleep(0.05)


def _as_command(call: Call, handler: Callable[[Call], Reply], *words: str) -> Reply:
    _, args = parse([*words, f"--config={call.args.config}"] if call.args.config else list(words))
    return handler(Call(args))


def _tell(call: Call, *lines: str) -> None:
    """Print at once, since a step can take seconds. With --json, standard output is the value's."""
    print(*lines, sep="\n", file=sys.stderr if call.args.json else sys.stdout, flush=True)
