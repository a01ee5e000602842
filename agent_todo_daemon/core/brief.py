"""The brief: all that an agent with no memory needs in order to do one task."""

from __future__ import annotations

import shlex

from agent_todo_daemon.core.brief_notes import quoted, what_came_before
from agent_todo_daemon.core.clock import duration_text
from agent_todo_daemon.core.details import STOCK_CRITERIA
from agent_todo_daemon.core.leases import attempts_allowed, lease_length
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.report import topic_to_post_in
from agent_todo_daemon.core.task import NORMAL, Task
from agent_todo_daemon.language import Phrase, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

EXECUTE_NOW = "EXECUTE_NOW"
HEARTBEAT_OK = "HEARTBEAT_OK"

_FIELDS = (
    "id",
    "title",
    "task_type",
    "owner_agent_id",
    "created_by_agent_id",
    "source",
    "deadline",
    "next_action",
    "success_criteria",
    "tags",
    "parent_id",
    "depends_on",
)
_LONGEST_QUOTED_REPLY = 20_000


def render_brief(
    queue: Queue, task: Task | None, command: str, policy: Policy, language: str
) -> str:
    """Return the brief for an agent that answers with commands, or the inbox's text.

    `command` is the shell text that runs `agent-todo` on this queue.
    """
    if task is None:
        return f"{HEARTBEAT_OK}\n"
    in_run = Phrase(
        "A run that the daemon started has this task. If you are that run, go on with it. "
        "Otherwise leave it alone."
    )
    if task.chat:  # Other sessions read the inbox, and must not learn what the chat said.
        return _text([EXECUTE_NOW, f"id: {task.id}", "", in_run], language)
    is_in_run = task.open_run or task.awaits_verdict
    lines = [
        EXECUTE_NOW,
        *_field_lines(task, policy),
        "",
        *([in_run] if is_in_run else _commands(task, command, policy, language)),
        *_checks(task, policy),
        *_where_the_result_goes(queue, task, policy),
        *what_came_before(queue, task, _attempt(task) > 1, language),
    ]
    return _text(lines, language)


def render_run_brief(
    queue: Queue, task: Task, command: str, context: str, policy: Policy, language: str
) -> str:
    """Return the message of a run, which answers with a verdict. `context` is from its chat."""
    needless = (
        f"next_action: {one_line(task.title)}",
        f"success_criteria: {STOCK_CRITERIA}",
        "task_type: general",
        f"owner_agent_id: {one_line(task.owner_agent_id)}",
        f"created_by_agent_id: {one_line(task.owner_agent_id)}",
    )
    lines = [
        EXECUTE_NOW,
        *(line for line in _field_lines(task, policy) if line not in needless),
        "",
        *_promise(task),
        Phrase("Do this task now. Your reply is its result."),
        *_verdicts(task),
        Phrase("To queue other work from a shell: {command} add TITLE", command=command),
        *_checks(task, policy),
        *_where_the_result_goes(queue, task, policy),
        *(["", context] if context else []),
        *what_came_before(queue, task, _attempt(task) > 1, language),
    ]
    return _text(lines, language)


def render_nudge(task: Task, has_session: bool, language: str) -> str:
    """Ask for the verdict alone. A runtime with no sessions is told what the reply was."""
    lines: list[str | Phrase] = [f"id: {task.id}"]
    if not has_session:
        reply = task.first_reply[-_LONGEST_QUOTED_REPLY:]
        lines += [f"title: {one_line(task.title)}", "", Phrase("You replied:"), *quoted(reply), ""]
    lines += [
        Phrase("Your reply to this task had no verdict that could be used. Do no more work."),
        *_verdicts(task),
    ]
    return _text(lines, language)


def _text(lines: Iterable[str | Phrase], language: str) -> str:
    return "".join(f"{n.render(language) if isinstance(n, Phrase) else n}\n" for n in lines)


def _field_lines(task: Task, policy: Policy) -> list[str]:
    values = {name: Task.FIELDS[name].read(task) for name in _FIELDS}
    if task.priority != NORMAL:
        values["priority"] = task.priority
    if (attempt := _attempt(task)) > 1:
        values["attempt"] = f"{attempt} of {max(attempt, attempts_allowed(task, policy))}"
    values |= {"repeat": task.repeat, "missed": str(task.missed or "")}
    return [
        f"{name}: {one_line(value if isinstance(value, str) else ','.join(value))}"
        for name, value in values.items()
        if value
    ]


def _attempt(task: Task) -> int:
    """The brief is the same before and after `start`."""
    return task.attempts + (not task.is_started)


def _verdicts(task: Task) -> list[Phrase]:
    """No line opens with a verdict, so a reply that repeats the brief gives none."""
    lines = [
        Phrase("End your reply with a line that holds only one of these verdicts:"),
        Phrase("- if it is finished: TASK_DONE"),
        Phrase("- if a person must answer first, after your question: TASK_ASK"),
        Phrase("- if it went wrong, and a later attempt could succeed: TASK_FAILED"),
        Phrase("- to go on later, with how long or until when: TASK_WAIT 10m"),
        Phrase("- to go on when a process ends: TASK_WAIT --for-pid 1234"),
    ]
    return [*lines, Phrase("- if nothing is owed or needed: TASK_DROP")] if task.may_drop else lines


def _promise(task: Task) -> list[str | Phrase]:
    if not task.promise:
        return []
    return [
        Phrase("This task was made from a sentence in one of your replies:"),
        f"> {one_line(task.promise)}",
        Phrase("It is not an order. Do only what is still owed and agreed to, or else drop it."),
    ]


def _commands(task: Task, command: str, policy: Policy, language: str) -> list[str | Phrase]:
    def line(verb: str, flag: str, placeholder: Phrase) -> str:
        return f'{command} {verb} {shlex.quote(task.id)} {flag} "{placeholder.render(language)}"'

    # So that a word from this attempt cannot end a later one. A late `done` still counts.
    attempt = f" --attempt {task.attempt_serial}"
    lines: list[str | Phrase] = [
        Phrase("Unless you have already done so, first run:"),
        f"{command} start {shlex.quote(task.id)}",
        Phrase("Then do the task. When it is finished, run this with your own note:"),
        line("done", "--note", Phrase("what you did")),
        Phrase("If it needs something that you cannot get, run this instead:"),
        line("block", "--reason", Phrase("what stands in the way")) + attempt,
        Phrase("If it went wrong, and a later attempt could succeed:"),
        line("fail", "--reason", Phrase("what went wrong")) + attempt,
        Phrase(
            "During long work, report now and then. After {lease} without a word it is taken back:",
            lease=duration_text(lease_length(task, policy)),
        ),
        line("progress", "--note", Phrase("how far you are")) + attempt,
        Phrase("To put it aside at no cost, for a time or with --for-pid N until a job ends:"),
        f"{command} wait {shlex.quote(task.id)} --until 10m{attempt}",
    ]
    if task.promise:
        lines += [
            *_promise(task),
            Phrase("If that was no promise, or you have kept it already, do nothing but cancel:"),
            line("cancel", "--reason", Phrase("not a promise")) + attempt,
        ]
    return lines


def _checks(task: Task, policy: Policy) -> list[Phrase]:
    if not (names := policy.checks_for(task.checks)):
        return []
    return [Phrase("It is done only once these checks pass: {names}.", names=", ".join(names))]


def _where_the_result_goes(queue: Queue, task: Task, policy: Policy) -> list[Phrase]:
    if not (topic := topic_to_post_in(queue, task, policy)):
        return []
    return [Phrase("Your result is posted to forum topic #{topic} for you.", topic=topic)]
