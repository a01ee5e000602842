"""What follows from the reply that ends a turn in a chat: tasks for its promises, and receipts."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime

from agent_todo_daemon.actions import adding, capture
from agent_todo_daemon.actions.chat_commands import tasks_of_chat
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.chats import rights, store, texts
from agent_todo_daemon.chats.coverage import Earlier, is_covered
from agent_todo_daemon.chats.records import Turn
from agent_todo_daemon.chats.store import Chats
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.parsing.promises import Promise, find_promises


def take_reply(agent: Agent, turn: Turn, is_scheduled: bool, jobs: list[Earlier]) -> list[str]:
    """Return the lines to add to the reply.

    `is_scheduled` says that the turn had OpenClaw come back to the chat by itself, and `jobs` are
    the session's jobs there.
    """
    chats, policy = Chats(agent.registry.origin.settings), agent.spec.policy
    now = agent.now().astimezone(policy.zone())
    tasks = [task for _, task in tasks_of_chat(agent, turn.chat.id)]
    _note_turn(chats, turn, any(not task.is_finished for task in tasks))
    added = [task for task in tasks if task.chat == turn.reference]
    if added:
        chats.keep(turn)  # Now with its reply.
    if not (policy.promises and policy.enabled) or is_scheduled:
        return []
    promises = find_promises(turn.reply, now)[: capture.MOST_PROMISES]
    if promises and added:
        wanted = {task.id: task for task in added if not (task.is_finished or task.parent_id)}
        return [texts.receipt(task, policy, now) for task in wanted.values()]
    earlier = jobs + _open_work(chats, tasks, turn, now)
    new = [promise for promise in promises if not _is_covered(promise, turn, earlier, now)]
    if not new:
        return []
    lines: list[str] = []
    try:
        _add(agent, chats, turn, new, tasks, lines)
    except AgentTodoError as error:
        agent.warn(error)
        with suppress(AgentTodoError), chats.editing(turn.chat.id) as chat:
            chat.refusal = error.render(policy.language)
        failure = Phrase("⚠️ This could not be scheduled. `agent-todo doctor` tells the owner why.")
        lines.append(failure.render(policy.language))
    chats.forget_old(turn.chat.id, {task.chat for task in tasks})
    return lines


def _note_turn(chats: Chats, turn: Turn, has_open_tasks: bool) -> None:
    """Words are kept only while a task may need them."""
    if chats.chat(turn.chat.id):
        with chats.editing(turn.chat.id) as chat:
            store.note_turn_ended(chat)
            if has_open_tasks:
                store.note_said(chat, turn.name, turn.request)
                store.note_said(chat, turn.agent, turn.reply)
            else:
                chat.said = []


def _open_work(chats: Chats, tasks: list[Task], turn: Turn, now: datetime) -> list[Earlier]:
    """Another sender's task has other rights, and a blocked one will not go on by itself."""
    found = []
    for task in tasks:
        is_going = not task.is_finished and task.shown_status != Status.BLOCKED
        if is_going and (origin := chats.turn(task.chat)) and origin.sender == turn.sender:
            start = texts.start_of(task)
            text = f"{task.title} {origin.request} {origin.reply}"
            found.append(Earlier(text, start if start and start > now else None, bool(task.repeat)))
    return found


def _is_covered(promise: Promise, turn: Turn, earlier: list[Earlier], now: datetime) -> bool:
    start = promise.not_before
    if promise.repeat:
        from agent_todo_daemon.parsing.repeats import runs_after

        start = next(runs_after(promise.repeat, start or now), None)
    return any(is_covered(promise, turn.request, start, each) for each in earlier)


def _add(
    agent: Agent,
    chats: Chats,
    turn: Turn,
    promises: list[Promise],
    tasks: list[Task],
    lines: list[str],
) -> None:
    """A line is added for each task as it is made, so that a later failure loses none."""
    policy, now = agent.spec.policy, agent.now()
    rights.check_turn(turn)
    rights.check_agent(agent.spec)
    limit, today = policy.max_promises_per_day, now.date().isoformat()
    with chats.editing(turn.chat.id) as chat:
        before = chat.promises if chat.day == today else 0
        chat.day, chat.promises, chat.refusal = today, before + len(promises), ""
    if allowed := promises[: max(limit - before, 0)]:
        chats.keep(turn)
    for promise in allowed:
        details = capture.details_of(promise, tasks, policy, now)
        source = f"chat:{turn.chat}"
        task = adding.add(agent, promise.sentence, **details, chat=turn.reference, source=source)
        lines.append(texts.receipt(task, policy, now))
    if before <= limit < before + len(promises):
        full = Phrase(
            "⚠️ This chat has had its {limit} scheduled promises for today, so no more are kept "
            "until tomorrow.",
            limit=limit,
        )
        lines.append(full.render(policy.language))
