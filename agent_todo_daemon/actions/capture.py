"""Turning the promises in a reply into tasks, each once."""

from __future__ import annotations

import re
from datetime import datetime
from typing import Any

from agent_todo_daemon.actions import adding
from agent_todo_daemon.actions.causes import PERSON, Caller
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.chats.coverage import says_again
from agent_todo_daemon.core.clock import DAY, after, duration_text, time_text
from agent_todo_daemon.core.details import check_length
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.parsing.promises import Promise, find_promises

MOST_PROMISES = 20


def capture(
    caller: Agent,
    promiser: Agent,
    text: str,
    source: str,
    dry_run: bool = False,
    by: Caller = PERSON,
) -> tuple[list[Task], int]:
    """Return the tasks made, and how many promises were in the queue already."""
    now = promiser.now().astimezone(promiser.policy.zone())
    if re.search("[\udc80-\udcff]|\0", check_length("text", text)):
        raise Refused("The text is not UTF-8.", "Convert it, and capture it again.")
    promises = find_promises(text, now)
    if len(promises) > MOST_PROMISES:
        caller.warn(
            Refused(
                "The text has {count} promises, and only the first {limit} were taken.",
                "Capture it in parts.",
                count=len(promises),
                limit=MOST_PROMISES,
            )
        )
    promises = promises[:MOST_PROMISES]
    queue = promiser.store.read() if promises else Queue([])
    tasks = []
    for number, promise in enumerate(promises, start=1):
        # One reply is captured once for good. In a chat, the same words may promise new work.
        key = f"promise {number} of {source}" if re.search(r"/reply:\S", source) else ""
        if _is_queued(queue, promise, source, key):
            continue
        earlier = queue.with_text("source", source)
        details = details_of(promise, earlier, promiser.spec.policy, now)
        details |= {"source": source, "key": key, "caller": by}
        if dry_run:
            tasks.append(adding.drafted(caller, promiser, promise.sentence, details))
        else:
            tasks.append(adding.dispatch(caller, promiser, promise.sentence, False, **details))
    return tasks, len(promises) - len(tasks)


def details_of(
    promise: Promise, earlier: list[Task], policy: Policy, now: datetime
) -> dict[str, Any]:
    """Return the details of a promise's task. `earlier` are the tasks from the same place."""
    start, action = promise.not_before, None
    if promise.is_time_unclear:
        action = Phrase(
            "This was promised for a time that could not be read. If that is still ahead, do "
            "nothing yet but name it, with TASK_WAIT or `wait --until`."
        )
    elif promise.waits_for_event and not (start or promise.repeat):
        delay = _follow_up_delay(promise, earlier, policy, now)
        start = after(now, delay)
        if promise.deadline:
            start = min(start, promise.deadline)
        action = Phrase(
            "See whether it has happened. If not, wait {delay}, and twice as long each time after.",
            delay=duration_text(min(2 * delay, policy.max_wait)),
        )
    return {
        "task_type": promise.task_type,
        "promise": promise.sentence,
        "next_action": action.render(policy.language) if action else "",
        "not_before": time_text(start) if start else "",
        "deadline": time_text(promise.deadline) if promise.deadline else "",
        "repeat": promise.repeat,
    }


def _follow_up_delay(promise: Promise, earlier: list[Task], policy: Policy, now: datetime) -> int:
    """Double it for each time that the same was promised in a task of the last day."""
    recent = (task for task in earlier if task.promise and after(task.updated_at, DAY) > now)
    times = sum(says_again(promise.sentence, task.promise) for task in recent)
    return min(policy.follow_up_after << times, policy.max_wait)


def _is_queued(queue: Queue, promise: Promise, source: str, key: str) -> bool:
    same_source = queue.with_text("source", source)
    if any(t.promise == promise.sentence and (key or not t.is_finished) for t in same_source):
        return True
    # A task from the same reply with no promise in it was made by 1.2.1's hook, or by hand.
    return bool(key and (any(not task.promise for task in same_source) or queue.with_key(key)))
