"""The prose of the board's pages."""

from __future__ import annotations

from agent_todo_daemon.actions.overview import ACTIVITIES
from agent_todo_daemon.language import Phrase

WORDS = ACTIVITIES | {
    "board": Phrase("Agents"),
    "activity": Phrase("Activity"),
    "offline": Phrase("The daemon does not answer"),
    "what_you_typed": Phrase("What you typed"),
    # The front page
    "needs_a_person": Phrase("Needs a person"),
    "all_well": Phrase("Nothing needs a person."),
    "with_work": Phrase("With work"),
    "without_work": Phrase("With nothing to do"),
    "other_machines": Phrase("Other machines"),
    "more": Phrase("more"),
    "today": Phrase("Today:"),
    "tasks_unknown": Phrase("This agent's tasks cannot be shown until its queue is repaired."),
    # Questions
    "no_reason": Phrase("No reason was given."),
    "is_held": Phrase("This task is held until you let it start."),
    "your_answer": Phrase("Your answer"),
    "send_answer": Phrase("Send answer"),
    "optional_note": Phrase("A note for the agent (optional)"),
    "release": Phrase("Let it start"),
    "try_again": Phrase("Try again"),
    # An agent's page
    "no_tasks": Phrase("This agent has no open tasks."),
    "lately_finished": Phrase("Lately finished"),
    "all_finished": Phrase("All finished tasks"),
    "next_run": Phrase("Next run"),
    "last_wake": Phrase("Last wake"),
    "pause": Phrase("Pause"),
    "resume": Phrase("Resume"),
    "retry_all": Phrase("Retry all that ran out of attempts"),
    # Adding and editing
    "add": Phrase("Add task"),
    "what": Phrase("What is to be done?"),
    "details": Phrase("Details"),
    "title": Phrase("Title"),
    "instructions": Phrase("Instructions"),
    "criteria": Phrase("Done when"),
    "start": Phrase("Start time"),
    "start_hint": Phrase("tomorrow 9am"),
    "repeat": Phrase("Repeat"),
    "repeat_hint": Phrase("every weekday at 9am"),
    "deadline": Phrase("Deadline"),
    "deadline_hint": Phrase("Friday 17:00"),
    "priority": Phrase("Priority"),
    "checks": Phrase("Must pass"),
    "hold": Phrase("Hold until I let it start"),
    "edit": Phrase("Edit"),
    "save": Phrase("Save"),
    "undo": Phrase("Undo my changes"),
    # A task's page
    "attempt": Phrase("Attempt"),
    "result": Phrase("Result"),
    "reason": Phrase("Reason"),
    "background": Phrase("Background"),
    "runs": Phrase("Runs"),
    "nudge": Phrase("asked only for the verdict"),
    "history": Phrase("History"),
    "brief": Phrase("The brief that the agent gets"),
    "note": Phrase("A note for the agent"),
    "add_note": Phrase("Add note"),
    "end_wait": Phrase("Stop waiting"),
    "reopen_note": Phrase("What is still to be done? (optional)"),
    "reopen": Phrase("Reopen"),
    "skip": Phrase("Skip this occurrence"),
    "move_to": Phrase("Move to…"),
    "move": Phrase("Move"),
    "handed_to": Phrase("Handed to"),
    "handed_by": Phrase("Handed over by"),
    "follows_up": Phrase("Follows up on"),
    "follow_ups": Phrase("Follow-ups"),
    "plan": Phrase("Plan"),
    "steps": Phrase("Steps"),
    "depends_on": Phrase("Depends on"),
    "waits_for": Phrase("Waits for"),
    "needed_by": Phrase("Needed by"),
    "last_occurrence": Phrase("Previous occurrence"),
    "next_occurrence": Phrase("Next occurrence"),
    # Cancelling
    "cancel_question": Phrase("Cancel…"),
    "cancel_this": Phrase("Cancel this task?"),
    "ends_series": Phrase("This ends the whole series, so the task never runs again."),
    "stops_run": Phrase("The agent is working on it now. That run will be stopped."),
    "withdraws": Phrase("It is also cancelled at the agent that it was handed to."),
    "tells_sender": Phrase("It is also cancelled at the agent that handed it over."),
    "ends_steps": Phrase("These steps are cancelled with it"),
    "blocks_dependants": Phrase("These depend on it, and cannot go on"),
    "optional_reason": Phrase("Why? (optional)"),
    "keep": Phrase("Keep it"),
    "cancel": Phrase("Cancel task"),
    "end_series": Phrase("End the series"),
    # The activity page
    "search": Phrase("Search"),
    "search_hint": Phrase("Titles, results, notes"),
    "agent": Phrase("Agent"),
    "all": Phrase("All"),
    "show": Phrase("Show"),
    "finished": Phrase("Finished"),
    "problems": Phrase("Problems"),
    "from": Phrase("First day"),
    "to": Phrase("Last day"),
    "clear_filters": Phrase("Clear the filters"),
    "tasks_done": Phrase("Tasks done"),
    "tokens": Phrase("Tokens"),
    "by_agent": Phrase("By agent, over the same days"),
    "run_time": Phrase("Time spent"),
    "unreported": Phrase("Runs whose runtime reported no tokens:"),
    "no_events": Phrase("Nothing was found."),
    "newest": Phrase("Newest"),
    "older": Phrase("Older"),
}

# What a page says after a form has been sent.
NOTICES = {
    "added": Phrase("The task was added."),
    "paused": Phrase(
        "The agent is paused. It finishes what it has started, and takes nothing new."
    ),
    "resumed": Phrase("The agent takes work again."),
    "retried": Phrase("The tasks that ran out of attempts are back in line."),
    "answered": Phrase("Your answer was sent."),
    "unblocked": Phrase("The task is back in line."),
    "answer_noted": Phrase(
        "The task was no longer blocked. Your answer is kept as a note, which the agent reads "
        "when it starts."
    ),
    "answer_noted_late": Phrase(
        "The task was no longer blocked, and the agent had started. Your answer is kept as a note, "
        "which only a later attempt reads."
    ),
    "noted": Phrase("The agent will read your note when it starts."),
    "noted_late": Phrase(
        "Your note is kept. The agent has started, so only a later attempt reads it."
    ),
    "wait_ended": Phrase("The wait is over, and the task is back in line."),
    "reopened": Phrase("The task is open again."),
    "edited": Phrase("Your changes are saved."),
    "edited_late": Phrase(
        "Your changes are saved. The agent has started, so only a later attempt reads them."
    ),
    "moved": Phrase("The task was moved."),
    "skipped": Phrase("One occurrence was skipped. The series goes on."),
    "cancelled": Phrase("The task was cancelled."),
}
