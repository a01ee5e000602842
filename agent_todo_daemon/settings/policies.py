"""The keys under `defaults` and under each agent, and how the two levels combine."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from agent_todo_daemon.errors import BadFile
from agent_todo_daemon.settings import values
from agent_todo_daemon.settings.schema import AnyKey, EvenIfNull, Schema

POLICY: Schema = {
    "enabled": values.boolean,
    "schedule": values.schedule,
    "claim_on_change": values.boolean,
    "active_hours": values.hours,
    "inbox": values.inbox_path,
    "heartbeat": values.one_of("auto", "always", "when-busy", "off"),
    "wake": values.wake,
    "run": values.command,
    "session": values.one_of("task", "main"),
    "max_wakes_per_hour": values.count,
    "lease": values.duration,
    "max_attempts": values.count,
    "retry_after": values.delay,
    "promises": values.boolean,
    "max_promises_per_day": values.count,
    "follow_up_after": values.duration,
    "max_chain": values.count,
    "max_wait": values.duration,
    "max_tokens_per_task": EvenIfNull(values.token_budget),
    "max_tokens_per_day": EvenIfNull(values.token_budget),
    "checks": AnyKey(EvenIfNull(values.command), values.check_name),
    "always_check": values.check_names,
    "check_timeout": values.duration,
}


def policy_fields(
    typed: dict[str, Any],
    defaults: dict[str, Any],
    program: Callable[[str], str],
    path: str,
    where: str,
) -> dict[str, Any]:
    """Turn one level's keys into the fields of a `Policy`, to be laid over `defaults`."""

    def command(arguments: list[str]) -> tuple[str, ...]:
        return (program(arguments[0]), *arguments[1:])

    fields = dict(typed)
    if isinstance(wake := fields.get("wake"), list):
        fields.update(wake="command", wake_command=command(wake))
    if "run" in fields:
        if fields.get("wake") in ("command", "openclaw"):
            raise BadFile(
                "{path}, {key}: `run` and `wake` each name a way to start the agent.",
                "Keep only one.",
                path=path,
                key=where,
            )
        fields["run_command"] = command(fields.pop("run"))
        if "wake" in defaults:
            fields = {"wake": "auto", "wake_command": ()} | fields
    elif wake and "run_command" in defaults:
        fields["run_command"] = ()

    checks = defaults.get("check_commands", {})
    if own := fields.pop("checks", None):
        checks = checks | {name: command(arguments) for name, arguments in own.items()}
        fields.update(check_commands=checks, check_names=list(checks))
    for name in fields.get("always_check", ()):
        if name not in checks:
            raise BadFile(
                "{path}, {key}.always_check: there is no check named '{name}'.",
                "Add it to {key}.checks.",
                path=path,
                key=where,
                name=name,
            )
    return fields
