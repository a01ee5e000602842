"""`agent-todo chat-event`, which the OpenClaw plugin runs with one JSON object on standard input.

What it prints is for the chat. Errors go to standard error, and from there to the gateway's log.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from agent_todo_daemon.actions import chat_commands
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.chats.records import Route, Turn, text_in
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.errors import AgentTodoError, WrongUsage
from agent_todo_daemon.paths import MIB

_LARGEST_EVENT = 2 * MIB


def event(call: Call) -> Reply:
    try:
        act = _read(call, json.loads(sys.stdin.buffer.read(_LARGEST_EVENT)))
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise WrongUsage(
            "Standard input is not an event of the plugin's: {detail}.",
            "If the plugin sent it, run `agent-todo setup` and restart the gateway.",
            detail=repr(error)[:200],
        ) from None
    text = act()
    return Reply({"text": text}, text)


def _read(call: Call, fields: Any) -> Callable[[], str]:
    """Check the whole event, and return what is to be done about it."""
    text, kind = partial(text_in, fields), fields["type"]
    if kind == "reply":
        turn = replace(Turn.read(fields["turn"]), reply=text("reply"))
        jobs = [
            (text_in(job, "text"), datetime.fromtimestamp(job["at"], UTC), bool(job["repeats"]))
            for job in fields["jobs"]
        ]
        earlier = text("earlier") if "earlier" in fields else ""
        return partial(_take_reply, call, turn, earlier, bool(fields["covered"]), jobs)
    route, said = Route.read(fields["chat"]), text("text")
    if kind == "say":
        return partial(_say, call, route, text("session"), said)
    sender = text("sender")
    if kind == "command":
        return lambda: chat_commands.run_command(_agent(call), route, sender, said)
    if kind == "answer":
        name = text("task")
        return lambda: chat_commands.answer_by_reply(_agent(call), route, sender, name, said)
    raise ValueError(kind)


def _agent(call: Call, agent_id: str = "") -> Agent:
    """Open an agent by the settings alone: a workspace's cache is the agent's to write."""
    registry = call.locator.registry()
    spec = registry.find(agent_id) if agent_id else next(iter(registry.specs), None)
    return Agent(registry, spec or registry.default_spec(), call.warn)


def _take_reply(
    call: Call, turn: Turn, earlier: str, is_covered: bool, jobs: list[tuple[str, datetime, bool]]
) -> str:
    from agent_todo_daemon.actions.chat_promises import promises_in, take_reply
    from agent_todo_daemon.chats.coverage import Earlier
    from agent_todo_daemon.chats.texts import not_scheduled

    try:
        agent = _agent(call, turn.agent)
    except AgentTodoError as error:  # The settings cannot be read, or lack this agent.
        call.warn(error)
        is_owed = not is_covered and promises_in(turn, earlier, datetime.now().astimezone())
        return not_scheduled(call.language) if is_owed else ""
    return "\n".join(take_reply(agent, turn, earlier, is_covered, [Earlier(*job) for job in jobs]))


def _say(call: Call, route: Route, session: str, text: str) -> str:
    """Send a receipt that could not be added to its reply."""
    from agent_todo_daemon.agents.discovery import load_config
    from agent_todo_daemon.chats.sending import send_receipt
    from agent_todo_daemon.runtimes.openclaw import OpenClawRuntime

    with closing(OpenClawRuntime(load_config(call.locator.origin()))) as runtime:
        send_receipt(runtime.gateway, route, session, text)
    return ""
