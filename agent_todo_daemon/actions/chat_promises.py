"""What follows from the reply that ends a turn in a chat: tasks for its promises, and receipts."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from agent_todo_daemon.actions import adding, capture
from agent_todo_daemon.actions.chat_commands import tasks_of_chat
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.chats import rights, store, texts
from agent_todo_daemon.chats.coverage import Earlier, is_apart, is_covered
from agent_todo_daemon.chats.records import Turn
from agent_todo_daemon.chats.store import Chats
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.parsing.promises import Promise, find_promises


def take_reply(
    agent: Agent, turn: Turn, said_before: str, is_scheduled: bool, jobs: list[Earlier]
) -> list[str]:
    """Return the lines to add to the reply.

    `said_before` is what the chat was sent before the turn's last work. `is_scheduled` says that
    the turn had OpenClaw come back to the chat by itself, and `jobs` are the session's jobs there.
    """
    chats, policy = Chats(agent.registry.origin.settings), agent.spec.policy
    now = agent.now().astimezone(policy.zone())
    is_on = policy.promises and policy.enabled
    promises = promises_in(turn, said_before, now)[: capture.MOST_PROMISES] if is_on else []
    turn = replace(turn, reply="\n\n".join(filter(None, [said_before, turn.reply])))
    lines: list[str] = []
    try:
        tasks = [task for _, task in tasks_of_chat(agent, turn.chat.id)]
        _note_turn(chats, turn, any(not task.is_finished for task in tasks))
        added = {t.id: t for t in tasks if t.chat == turn.reference and not t.parent_id}.values()
        if any(task.chat == turn.reference for task in tasks):
            chats.keep(turn)  # Now with its reply.
        if promises:
            lines += [texts.receipt(task, policy, now) for task in added if not task.is_finished]
        if added or is_scheduled:
            own = [Earlier(task.title, texts.start_of(task)) for task in added]
            promises = _left_out(promises, len(own) + is_scheduled, own + jobs, now)
        earlier = jobs + _open_work(chats, tasks, turn, now)
        if new := [each for each in promises if not _is_covered(each, turn, earlier, now)]:
            _add(agent, chats, turn, new, tasks, lines)
            chats.forget_old(turn.chat.id, {task.chat for task in tasks})
    except AgentTodoError as error:
        agent.warn(error)
        if promises:
            with suppress(AgentTodoError), chats.editing(turn.chat.id) as chat:
                chat.refusal = error.render(policy.language)
            lines.append(texts.not_scheduled(policy.language))
    return lines


def promises_in(turn: Turn, said_before: str, now: datetime) -> list[Promise]:
    """Work that followed a promise may have kept it, unless the promise is for a later time."""
    last = find_promises(turn.reply, now)
    starts = [_start(promise, now) for promise in last]
    return last + [
        promise
        for promise in (find_promises(said_before, now) if said_before else ())
        if (start := _start(promise, now)) and start not in starts
    ]


def _left_out(
    promises: list[Promise], count: int, own: list[Earlier], now: datetime
) -> list[Promise]:
    """Return the promises that are beyond the `count` things that the turn queued by itself.

    An agent words a task and its promise differently. So only a promise for another time and on
    another subject is left out, and only if the other promises account for what was queued.
    """
    apart = [p for p in promises if (start := _start(p, now)) and is_apart(p, start, own)]
    return apart if len(promises) - len(apart) >= count else []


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
    """Return the open tasks of earlier turns that can cover a promise.

    Another sender's task has other rights, and a blocked one will not go on by itself.
    """
    found = []
    for task in tasks:
        is_going = not task.is_finished and task.shown_status != Status.BLOCKED
        origin = chats.turn(task.chat) if is_going and task.chat != turn.reference else None
        if origin and origin.sender == turn.sender:
            start = texts.start_of(task)
            text = f"{task.title} {origin.request} {origin.reply}"
            found.append(Earlier(text, start if start and start > now else None, bool(task.repeat)))
    return found


def _is_covered(promise: Promise, turn: Turn, earlier: list[Earlier], now: datetime) -> bool:
    start = _start(promise, now)
    return any(is_covered(promise, turn.request, start, each) for each in earlier)


def _start(promise: Promise, now: datetime) -> datetime | None:
    if not promise.repeat:
        return promise.not_before
    from agent_todo_daemon.parsing.repeats import runs_after

    return next(runs_after(promise.repeat, promise.not_before or now), None)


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
