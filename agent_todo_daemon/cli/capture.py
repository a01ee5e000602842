"""`agent-todo capture`, and the same behind the interface of 1.2.1's `hooks/post_reply.sh`."""

from __future__ import annotations

import os
import sys

from agent_todo_daemon.actions.capture import capture as capture_promises
from agent_todo_daemon.actions.causes import Caller
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.cli.lines import describe
from agent_todo_daemon.core.details import LONGEST_TEXT
from agent_todo_daemon.core.task import Task, all_fields
from agent_todo_daemon.errors import AgentTodoError, WrongUsage
from agent_todo_daemon.language import Phrase

_HOOK = "post_reply hook: "


def capture(call: Call) -> Reply:
    text = _standard_input() if call.args.text in (None, "-") else call.args.text
    dry_run = call.args.dry_run
    tasks, known = capture_promises(
        call.agent, call.agent, text, call.args.source, dry_run, Caller.of_process()
    )
    headline = "👀 would queue" if dry_run else "✅ task queued"
    lines = [describe(headline, task).text for task in tasks]
    return _reply(tasks, lines or [call.say(_why_none(known))])


def post_reply(call: Call) -> Reply:
    text = os.environ.get("REPLY_CONTENT") or call.args.text
    topic, reply, author = (
        os.environ.get(name, "").strip()
        for name in ("FORUM_TOPIC_ID", "REPLY_ID", "REPLY_AUTHOR_AGENT_ID")
    )
    source = topic and f"forum:#{topic.lstrip('#')}{reply and f'/reply:{reply}'}"
    try:
        promiser = call.agent.peer(author) if author and _has_promise(call, text) else call.agent
        tasks, known = capture_promises(
            call.agent, promiser, text, source, False, Caller.of_process()
        )
    except AgentTodoError as error:
        print(f"{_HOOK}{error.render(call.language)}", file=sys.stderr)
        return Reply([], exit_status=1)
    lines = []
    for task in tasks:
        said = Phrase("queued a promise for {agent}", agent=task.owner_agent_id)
        headline = "✅ task dispatched" if task.delegated_to else "✅ task queued"
        lines += [describe(headline, task).text, _HOOK + call.say(said)]
    return _reply(tasks, lines or [_HOOK + call.say(_why_none(known))])


def _has_promise(call: Call, text: str) -> bool:
    """An author whom we do not know is no failure, as long as there is nothing to queue."""
    return any(capture_promises(call.agent, call.agent, text, "", dry_run=True))


def _why_none(known: int) -> Phrase:
    return Phrase("Skipped: it is queued already.") if known else Phrase("No promise was found.")


def _reply(tasks: list[Task], lines: list[str]) -> Reply:
    return Reply([all_fields(task) for task in tasks], *lines)


def _standard_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        raise WrongUsage("No text was given.", "Give it as an argument, or on standard input.")
    # A character has at most four bytes, so what is cut here is refused as too long.
    data = sys.stdin.buffer.read(4 * LONGEST_TEXT + 8)
    return data.decode("utf-8-sig", errors="surrogateescape")  # `capture` refuses such bytes.
