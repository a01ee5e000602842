"""What a person does to a chat's tasks from that chat: `/todo`, and replying to a question."""

from __future__ import annotations

from contextlib import suppress

from agent_todo_daemon.actions import steering
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.chats import rights, store, texts
from agent_todo_daemon.chats.records import Route, chat_id_in
from agent_todo_daemon.chats.store import Chats
from agent_todo_daemon.core.queue import SHORTEST_ID
from agent_todo_daemon.core.series import current_occurrence
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.errors import AgentTodoError, NotFound
from agent_todo_daemon.language import Phrase

_MOST_LISTED = 20


def tasks_of_chat(anyone: Agent, chat_id: str) -> list[tuple[Agent, Task]]:
    """Return the chat's tasks in every queue. A hand-off is there twice, the sender's first."""
    chat = Chats(anyone.registry.origin.settings).chat(chat_id)
    agents: dict[str, Agent] = {}
    for agent_id in chat.agents if chat else ():
        with suppress(NotFound):
            peer = anyone.peer(agent_id)
            agents.setdefault(peer.workspace, peer)
    found = [
        (agent, task)
        for agent in agents.values()
        for task in agent.store.read().tasks
        if chat_id_in(task.chat) == chat_id
    ]
    return sorted(found, key=lambda pair: not pair[1].delegated_to)


def run_command(anyone: Agent, route: Route, sender: str, text: str) -> str:
    """Return the answer to `/todo TEXT`. OpenClaw has checked that the sender may give commands."""
    verb, name, words = [*text.split(maxsplit=2), "", "", ""][:3]
    verb, language = verb.lower(), anyone.policy.language
    if verb in ("", "list"):
        return _list(anyone, route)
    try:
        if verb == "cancel" and name:
            return _cancel(*_find(anyone, route, name)[0]).render(language)
        if verb == "answer" and words:
            agent, task = _find(anyone, route, name)[-1]
            _check_sender(agent, task, sender)
            return _answer(agent, task, words).render(language)
    except _ForTheChat as refusal:
        return refusal.cause.render(language)
    return Phrase(
        "/todo lists this chat's open tasks. /todo cancel ID stops one, and /todo answer ID TEXT "
        "answers one."
    ).render(language)


def answer_by_reply(anyone: Agent, route: Route, sender: str, name: str, text: str) -> str:
    """Take a reply to one of our messages as its task's answer, or return "" if it is none.

    That needs no right to give commands, so it serves only the person whose task it is.
    """
    with suppress(_ForTheChat):
        agent, task = _find(anyone, route, name)[-1]
        turn = Chats(agent.registry.origin.settings).turn(task.chat)
        is_asking = task.shown_status == Status.BLOCKED and not task.held_by
        is_asking &= task.id.startswith(name.lower())  # Not a reply to an earlier occurrence.
        if is_asking and turn and turn.sender == sender and text.strip():
            return _answer(agent, task, text).render(agent.policy.language)
    return ""


class _ForTheChat(AgentTodoError):
    """A refusal whose words may be shown in the chat. Other errors can name paths or tasks."""

    def __init__(self, cause: Phrase) -> None:
        super().__init__("{cause}", cause=cause)


def _list(anyone: Agent, route: Route) -> str:
    latest = {task.id: (agent, task) for agent, task in tasks_of_chat(anyone, route.id)}
    lines = [
        texts.listing(task, agent.policy, agent.now())
        for agent, task in latest.values()
        if not task.is_finished
    ]
    if len(lines) > _MOST_LISTED:
        more = Phrase("… and {count} more.", count=len(lines) - _MOST_LISTED)
        lines[_MOST_LISTED:] = [more.render(anyone.policy.language)]
    return "\n".join(lines) or Phrase("This chat has no open tasks.").render(anyone.policy.language)


def _find(anyone: Agent, route: Route, name: str) -> list[tuple[Agent, Task]]:
    """Return an open task, or both sides of it. Any id of a series names its open occurrence."""
    name = name.strip("[]`.,").lower()
    tasks = tasks_of_chat(anyone, route.id)
    named = [(agent, task) for agent, task in tasks if task.id.startswith(name)]
    if len(name) < SHORTEST_ID or len({task.id for _, task in named}) != 1:
        raise _ForTheChat(Phrase("This chat has no task {id}. /todo lists them.", id=name[:40]))
    agent, task = named[0]
    current = current_occurrence(agent.store.read(), task)
    if current.is_finished:
        raise _ForTheChat(Phrase("Task {id} is over already.", id=task.short_id))
    return [(agent, task) for agent, task in tasks if task.id == current.id] or named


def _check_sender(agent: Agent, task: Task, sender: str) -> None:
    """An answer steers a run that has the rights of the person who asked for the task."""
    turn = Chats(agent.registry.origin.settings).turn(task.chat)
    if turn and turn.sender != sender:
        from agent_todo_daemon.agents.discovery import load_config

        config = load_config(agent.registry.origin).config
        if config is None or rights.has_rules_for_senders(config.document):
            cause = Phrase("Only {name} can answer task {id}.", name=turn.name, id=task.short_id)
            raise _ForTheChat(cause)


def _cancel(agent: Agent, task: Task) -> Phrase:
    steering.cancel(agent, task.id, texts.CANCELLED_IN_CHAT)
    return Phrase("Task {id} is cancelled.", id=task.short_id)


def _answer(agent: Agent, task: Task, text: str) -> Phrase:
    if task.shown_status != Status.BLOCKED:
        steering.add_note(agent, task.id, text)
        return Phrase("Task {id} has no open question. It gets this as a note.", id=task.short_id)
    steering.unblock(agent, task.id, text)
    with Chats(agent.registry.origin.settings).editing(chat_id_in(task.chat)) as chat:
        answered = Phrase("(Task {id} was given this answer: {text})", id=task.short_id, text=text)
        store.note_news(chat, answered.render(agent.policy.language))
    return Phrase("Task {id} has your answer, and goes on.", id=task.short_id)
