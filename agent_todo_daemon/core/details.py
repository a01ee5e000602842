"""A task's details as a user types them: checked, and written into the task."""

from __future__ import annotations

import math
from datetime import datetime

from agent_todo_daemon.core.clock import after
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.series import schedule
from agent_todo_daemon.core.task import BY_PERSON, PRIORITIES, Task
from agent_todo_daemon.errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

LONGEST_TITLE = 10_000
LONGEST_TEXT = 100_000
LONGEST_LIST = 1_000
LARGEST_COUNT = 1_000_000

_TEXTS = (
    "task_type",
    "source",
    "next_action",
    "success_criteria",
    "key",
    "background",
    "promise",
    "chat",
)
_NO_REPEAT = ("", "off", "no", "none", "never")
# 1.2.1's words, which scripts may compare, so they are never translated.
STOCK_CRITERIA = "Mark done and report back to source"


def apply_details(task: Task, details: Mapping[str, Any], policy: Policy, now: datetime) -> None:
    """Set the details that are given. An empty one goes back to its default.

    The ids in `parent_id` and `depends_on` are left to whoever has the queue.
    """
    if "title" in details:
        _set_title(task, details["title"])
    for name in details.keys() & _TEXTS:
        setattr(task, name, check_length(name, details[name]))
    task.next_action = task.next_action or task.title
    task.success_criteria = task.success_criteria or STOCK_CRITERIA
    if "tags" in details:
        task.tags = short_list("tags", details["tags"])
    if "priority" in details:
        task.priority = _priority(details["priority"])
    if "lease" in details:
        task.lease_seconds = seconds_in(details["lease"]) if details["lease"] else 0
    if "max_attempts" in details:
        task.max_attempts = count_in(details["max_attempts"]) if details["max_attempts"] else 0
    if "check" in details:
        task.checks = short_list("checks", details["check"])
    if details.get("hold"):
        task.held_by = BY_PERSON
    _set_times(task, details, policy, now)


def known_check(name: str, policy: Policy) -> str:
    """Return the check's name as the settings spell it."""
    for known in policy.check_names:
        if known.casefold() == name.casefold():
            return known
    raise Refused(
        "There is no check named '{name}'.",
        "Checks are set under `checks` in the settings. This agent has: {known}.",
        name=name,
        known=", ".join(policy.check_names) or "-",
    )


def check_length(field: str, text: str, limit: int = LONGEST_TEXT) -> str:
    if len(text) > limit:
        raise Refused(
            "The {field} is longer than {limit} characters.",
            "Put the details in a file, and name that file.",
            field=field,
            limit=limit,
        )
    return text


def short_list(field: str, items: Sequence[str]) -> list[str]:
    if len(items) > LONGEST_LIST:
        raise Refused(
            "There are more than {limit} {field}.",
            "Split the work into several tasks.",
            field=field,
            limit=LONGEST_LIST,
        )
    check_length(field, "".join(items))
    return list(dict.fromkeys(items))


def seconds_in(typed: str, least: int = 1) -> int:
    from agent_todo_daemon.parsing.times import parse_duration

    seconds = math.ceil(parse_duration(typed).total_seconds())
    if seconds < least:
        raise Refused('"{text}" is no time at all.', "Give at least 1s.", text=typed)
    return seconds


def count_in(typed: str) -> int:
    digits = typed.strip()
    if not (digits.isdecimal() and len(digits) < 10 and 1 <= int(digits) <= LARGEST_COUNT):
        raise Refused(
            "'{value}' is not a count.",
            "Give a whole number from 1 to {limit}.",
            value=typed,
            limit=LARGEST_COUNT,
        )
    return int(digits)


def _set_title(task: Task, title: str) -> None:
    if not title.strip():
        raise Refused("The title is empty.", "Say in a few words what is to be done.")
    if task.next_action == task.title:
        task.next_action = title
    task.title = check_length("title", title, LONGEST_TITLE)


def _priority(typed: str) -> str:
    if typed not in PRIORITIES:
        raise Refused(
            "'{value}' is not one of {choices}.", value=typed, choices=", ".join(PRIORITIES)
        )
    return typed


def _set_times(task: Task, details: Mapping[str, Any], policy: Policy, now: datetime) -> None:
    if "not_before" in details:
        task.not_before = read_start(details["not_before"], policy, now)
    if "repeat" in details:
        earliest = task.not_before if "not_before" in details else None
        _set_repeat(task, details["repeat"], earliest, policy, now)
    if "deadline" in details:
        _set_deadline(task, details["deadline"].strip(), policy, now)


def read_start(typed: str, policy: Policy, now: datetime) -> datetime | None:
    if not typed.strip():
        return None
    from agent_todo_daemon.parsing.times import parse_not_before

    return parse_not_before(typed, now.astimezone(policy.zone()))


def _set_deadline(task: Task, typed: str, policy: Policy, now: datetime) -> None:
    """In a series, "2h" or "Monday 17:00" is read from the time of each run."""
    if not typed:
        task.reset("deadline", "deadline_rule")
        return
    from agent_todo_daemon.parsing.times import is_relative, parse_deadline

    run = task.scheduled_for if task.repeat else None
    base = (run or now).astimezone(policy.zone())
    task.deadline = deadline = parse_deadline(typed, base)
    if run and deadline < run:
        raise Refused(
            "The deadline comes before the run that it is for, at {time}.",
            "Give it as a time after each run, such as 2h.",
            time=task.text_of("scheduled_for"),
        )
    task.deadline_rule = typed if run and is_relative(typed, base) else ""


def _set_repeat(
    task: Task, typed: str, earliest: datetime | None, policy: Policy, now: datetime
) -> None:
    if typed.strip().lower() in _NO_REPEAT:
        task.repeat = ""
        return
    from agent_todo_daemon.parsing.repeats import counts_from_done, read_repeat

    since = max(after(earliest, -1) if earliest else now, now)
    task.repeat = read_repeat(typed, since.astimezone(policy.zone()))
    task.series_id = task.series_id or task.id
    if task.claimed_at or task.delivered:  # It is under way, and the schedule is for the next.
        task.scheduled_for = task.scheduled_for or now
    elif counts_from_done(task.repeat):  # Nothing has been done yet, so it is due.
        task.scheduled_for = task.not_before or now
    else:
        schedule(task, since, policy)
