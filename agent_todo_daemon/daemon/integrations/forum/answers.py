"""A reply to an agent's question frees the task that asked, and makes no task of its own."""

from __future__ import annotations

from agent_todo_daemon.actions.transaction import transaction
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import answers
from agent_todo_daemon.core.deliveries import forum_topic
from agent_todo_daemon.core.details import LONGEST_TEXT
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.integrations.forum.topics import author_of, citation, replies_before
from agent_todo_daemon.forum.shapes import Reply, TopicDetail
from agent_todo_daemon.forum.signatures import QUESTION, signature_in
from agent_todo_daemon.language import shortened


def take_answer(agent: Agent, topic: TopicDetail, reply: Reply, is_by_person: bool) -> Task | None:
    """Return the task that has this reply as an answer, now or from before a crash."""
    question = _question_for(topic, reply, agent.spec.forum_name())
    if not (question and (signature := signature_in(question["content"]))):
        return None
    heading = f"{shortened(author_of(reply))} ({citation(topic, reply)}): "
    answer = answers.Answer(shortened(heading + reply["content"], LONGEST_TEXT), is_by_person)
    now = agent.now()
    with transaction(agent, now) as queue:
        task = queue.lookup(signature.task)
        if not task or forum_topic(task.source) != str(topic["id"]):
            return None
        if any(str(entry.get("note")).startswith(heading) for entry in task.history):
            return task
        if not (answers.may_free(task, answer) or _will_read_a_note(task, reply)):
            return None
        answers.give(queue, task, answer, agent.policy, now)
    return task


def _question_for(topic: TopicDetail, reply: Reply, name: str) -> Reply | None:
    """Return the question that the reply answers.

    1.0.4's script cannot name one. So a mention that names none counts if it comes straight after
    the question, or from the member who asked for the work.
    """
    for earlier in reversed(replies_before(topic, reply)):
        signature = signature_in(earlier["content"]) if author_of(earlier) == name else None
        if reply["reply_to_id"]:
            if earlier["id"] == reply["reply_to_id"]:
                return earlier if signature and signature.awaits_answer else None
        elif signature and signature.kind == QUESTION:
            is_next = replies_before(topic, reply)[-1] is earlier
            return earlier if is_next or _asker(topic, earlier) == author_of(reply) else None
    return None


def _asker(topic: TopicDetail, question: Reply) -> str:
    asked = (reply for reply in topic["replies"] if reply["id"] == question["reply_to_id"])
    return author_of(next(asked, None) or topic)


def _will_read_a_note(task: Task, reply: Reply) -> bool:
    """A second answer joins the first, unless the agent has already been given its brief."""
    is_waiting = not (task.is_finished or task.is_started or task.open_run or task.is_delegated)
    return is_waiting and bool(reply["reply_to_id"])
