"""The prose of the board's pages."""

from __future__ import annotations

from agent_todo_daemon.actions.overview import ACTIVITIES
from agent_todo_daemon.language import Phrase

WORDS = ACTIVITIES | {
    "board": Phrase("Agents"),
    "offline": Phrase("The daemon does not answer"),
    "needs_a_person": Phrase("Needs a person"),
    "all_well": Phrase("Nothing needs a person."),
    "with_work": Phrase("With work"),
    "without_work": Phrase("With nothing to do"),
    "other_machines": Phrase("Other machines"),
    "more": Phrase("more"),
    "running": Phrase("Running"),
    "blocked": Phrase("Blocked"),
    "pending": Phrase("Pending"),
    "delegated": Phrase("Delegated"),
    "finished": Phrase("Finished"),
    "done": Phrase("Done"),
    "cancelled": Phrase("Cancelled"),
    "no_tasks": Phrase("This agent has no tasks."),
    "next_run": Phrase("Next run"),
    "last_wake": Phrase("Last wake"),
    "pause": Phrase("Pause"),
    "resume": Phrase("Resume"),
    "unblock": Phrase("Unblock"),
    "cancel": Phrase("Cancel task"),
    "note": Phrase("A note for the agent (optional)"),
    "add": Phrase("Add task"),
    "what": Phrase("What is to be done?"),
    "details": Phrase("Details"),
    "instructions": Phrase("Instructions"),
    "deadline": Phrase("Deadline"),
    "deadline_hint": Phrase("tomorrow 9am"),
    "priority": Phrase("Priority"),
    "attempt": Phrase("Attempt"),
    "result": Phrase("Result"),
    "plan": Phrase("Plan"),
    "steps": Phrase("Steps"),
    "depends_on": Phrase("Depends on"),
    "needed_by": Phrase("Needed by"),
    "brief": Phrase("Brief"),
    "history": Phrase("History"),
}
