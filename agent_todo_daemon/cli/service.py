"""`agent-todo service`."""

from __future__ import annotations

import os
import shlex

from agent_todo_daemon.agents.discovery import load_config
from agent_todo_daemon.agents.registry import Origin
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.daemon.service.install import (
    Step,
    service_for_this_system,
    withheld_variables,
)
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.settings import load_settings
from agent_todo_daemon.settings.secrets import secrets_file


def service(call: Call) -> Reply:
    # Never the settings that a workspace's cache names: the daemon does not trust those.
    origin = Origin.of_process(settings_for_service(call))
    manager = service_for_this_system()
    if call.args.action == "uninstall":
        existed, steps_left = manager.uninstall()
        removed = Phrase("✅ Removed {path}.", path=manager.path)
        absent = Phrase("There is no service at {path}.", path=manager.path)
        return _reply(call, manager.path, removed if existed else absent, steps_left)

    loaded = load_config(origin)
    call.settings_language = loaded.registry.default_policy.language
    for fault in loaded.faults:
        call.warn(fault)
    text = manager.render(loaded.registry.origin)
    if call.args.action == "print":
        return Reply({"path": manager.path, "text": text}, text)
    if secrets := withheld_variables():
        call.warn(
            Refused(
                "These look like secrets, and were left out of the service: {names}.",
                "OpenClaw reads them from {path}.",
                names=", ".join(secrets),
                path=f"{loaded.location.state}/.env",
            )
        )
    # The service has none of this shell's secrets.
    for fault in load_settings(origin.settings, environment={}).missing_secrets.values():
        call.warn(
            Refused(
                "The service cannot start yet. {cause}",
                "It takes such variables from {path}, not from your shell.",
                cause=fault.cause,
                path=secrets_file(origin.settings),
            )
        )
    steps_left = manager.install(text)
    if steps_left:
        return _reply(call, manager.path, Phrase("✅ Wrote {path}.", path=manager.path), steps_left)
    started = Phrase(
        "✅ Wrote {path} and started it. {advice}", path=manager.path, advice=manager.advice
    )
    return _reply(call, manager.path, started, [])


def settings_for_service(call: Call) -> str:
    """Installing again keeps the service's settings file, unless another is named."""
    named = call.args.config or os.environ.get("AGENT_TODO_CONFIG")
    return named or service_for_this_system().installed_settings()


def _reply(call: Call, path: str, headline: Phrase, steps_left: list[Step]) -> Reply:
    commands = [shlex.join(step.arguments) for step in steps_left]
    lines = [call.say(headline)]
    if steps_left:
        advice = Phrase(
            "The service manager did not do its part ({detail}). To finish, run:",
            detail=steps_left[0].failure,
        )
        lines += [call.say(advice), *(f"  {command}" for command in commands)]
    return Reply({"path": path, "commands_left": commands}, *lines)
