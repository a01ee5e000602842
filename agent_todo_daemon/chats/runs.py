"""What ties a task to its chat: its reference, and the session and the words of its run."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.chats import rights
from agent_todo_daemon.chats.records import Turn, chat_id_in
from agent_todo_daemon.chats.store import Chats
from agent_todo_daemon.core.brief_notes import quoted
from agent_todo_daemon.core.task import FOLLOW_UP, Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase, one_line, shortened
from agent_todo_daemon.openclaw.chat_sessions import (
    chat_session,
    is_chat_run,
    is_rooms,
    reference_in,
)

if TYPE_CHECKING:
    from agent_todo_daemon.agents.discovery import LoadedConfig

_LONGEST_QUOTE = 6000


def chat_of(settings: str, session: str) -> str:
    """Return the id of the chat that a session is working for now, or ""."""
    if is_chat_run(session):
        return chat_id_in(reference_in(session))
    turn = Chats(settings).live_turn(session)
    return turn.chat.id if turn else ""


def reference_for(agent: Agent, session: str) -> str:
    """Return the chat of a task that is added from this session, or "" if it has none."""
    if is_chat_run(session):
        return reference_in(session)
    chats = Chats(agent.registry.origin.settings)
    turn = chats.live_turn(session)
    if turn is None and is_rooms(session):
        raise Refused(
            "This session is a chat room's, but no person's turn is going on in it, so the rights "
            "for a task are not known.",
            "Add the task while you answer a message.",
        )
    if turn is None:
        return ""
    # A wake or a heartbeat has such an agent do the task in this very session.
    if not rights.is_run_by_openclaw(agent.spec) and session == f"agent:{agent.spec.id}:main":
        return ""
    rights.check_turn(turn)
    rights.check_agent(agent.spec)
    chats.keep(turn)
    chats.admit(turn.chat.id, agent.spec.id)
    return turn.reference


def session_for(loaded: LoadedConfig, agent: Agent, task: Task) -> str:
    """Return the session in which a chat's task may run, or raise the reason why there is none."""
    from agent_todo_daemon.openclaw import plugin_setup
    from agent_todo_daemon.openclaw.config import Config

    chats, spec = Chats(loaded.registry.origin.settings), agent.owner_of(task)
    turn, config = origin_of(chats, task), loaded.config or Config()
    rights.check_turn(turn)
    rights.check_agent(spec)
    rights.check_hand_off(config, turn.agent, spec.id)
    if obstacle := plugin_setup.obstacle(config, loaded.generation):
        raise obstacle
    chats.admit(turn.chat.id, spec.id)
    return chat_session(spec.id, turn.session, task.chat, task.id)


def context_for(agent: Agent, task: Task) -> str:
    """Return what the run is told of its chat, since its session has seen none of it."""
    chats, policy = Chats(agent.registry.origin.settings), agent.owner_of(task).policy
    turn = origin_of(chats, task)
    chat = chats.chat(turn.chat.id)

    def clock(seconds: float) -> str:
        return f"{datetime.fromtimestamp(seconds, policy.zone()):%a %Y-%m-%d %H:%M %Z}"

    lines: list[str | Phrase] = [
        Phrase(
            "This task comes from a chat. It is now {now}. At {time}, {name} wrote:",
            now=clock(agent.now().timestamp()),
            time=clock(turn.at),
            name=turn.name,
        ),
        *quoted(shortened(turn.request, _LONGEST_QUOTE)),
    ]
    if turn.reply:
        lines += [Phrase("The reply was:"), *quoted(shortened(turn.reply, _LONGEST_QUOTE))]
    if since := [line for line in (chat.said if chat else ()) if line["at"] > turn.at]:
        lines.append(Phrase("Said there since:"))
        lines += [one_line(f"> {line['who']}: {line['text']}") for line in since]
    lines.append(_where_the_reply_goes(task))
    return "\n".join(n.render(policy.language) if isinstance(n, Phrase) else n for n in lines)


def origin_of(chats: Chats, task: Task) -> Turn:
    if turn := chats.turn(task.chat):
        return turn
    raise Refused(
        "The record of this task's chat is missing from {path}, so its rights are not known.",
        "Restore that folder from a backup, or cancel the task and ask again in the chat.",
        path=chats.folder,
    )


def _where_the_reply_goes(task: Task) -> Phrase:
    if task.task_type == FOLLOW_UP:
        return Phrase(
            "The chat has heard this news already. Your reply is sent there too, so drop this "
            "task unless there is more to do or to say."
        )
    if task.parent_id:
        return Phrase(
            "Only a question of yours is sent to the chat. The plan reports for its steps."
        )
    return Phrase(
        "Your reply is sent to that chat for you, so write it to them, in their language, and do "
        "not send it with a tool."
    )
