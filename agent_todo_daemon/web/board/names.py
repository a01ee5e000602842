"""What the board calls the fixed words that tasks store. An unknown event is shown as it is."""

from __future__ import annotations

from agent_todo_daemon.language import Phrase

STATES = {
    "running": Phrase("Running"),
    "claimed": Phrase("Claimed"),
    "blocked": Phrase("Blocked"),
    "held": Phrase("Held"),
    "pending": Phrase("Pending"),
    "waiting": Phrase("Waiting"),
    "scheduled": Phrase("Scheduled"),
    "delegated": Phrase("Delegated"),
    "done": Phrase("Done"),
    "cancelled": Phrase("Cancelled"),
    "unknown": Phrase("Unknown status"),
}
PRIORITIES = {
    "low": Phrase("Low"),
    "normal": Phrase("Normal"),
    "high": Phrase("High"),
    "urgent": Phrase("Urgent"),
}
EVENTS = {
    "added": Phrase("Added"),
    "received": Phrase("Received"),
    "claimed": Phrase("Claimed"),
    "released": Phrase("Put back in line"),
    "started": Phrase("Started"),
    "not started": Phrase("Not started"),
    "progress": Phrase("Progress"),
    "note": Phrase("Note"),
    "late note": Phrase("Late note"),
    "edited": Phrase("Edited"),
    "done": Phrase("Done"),
    "cancelled": Phrase("Cancelled"),
    "failed": Phrase("Failed"),
    "check failed": Phrase("Check failed"),
    "lease ended": Phrase("Timed out"),
    "interrupted": Phrase("Interrupted"),
    "not run": Phrase("Not run"),
    "no verdict": Phrase("No verdict"),
    "blocked": Phrase("Blocked"),
    "unblocked": Phrase("Unblocked"),
    "answered": Phrase("Answered"),
    "answered by an agent": Phrase("Answered by an agent"),
    "answer not sent": Phrase("Answer not sent"),
    "reopened": Phrase("Reopened"),
    "earlier result": Phrase("Earlier result"),
    "waiting": Phrase("Waiting"),
    "wait ended": Phrase("Wait ended"),
    "its result": Phrase("Awaited result"),
    "overdue": Phrase("Overdue"),
    "stalled": Phrase("Stalled"),
    "missed": Phrase("Occurrences missed"),
    "series stopped": Phrase("Series stopped"),
    "delegated": Phrase("Delegated"),
    "moved": Phrase("Moved"),
    "passed on": Phrase("Moved"),
    "found again": Phrase("Receiver found again"),
    "missing at the receiver": Phrase("Sent again"),
    "not delivered": Phrase("Not delivered"),
    "posted": Phrase("Posted to the forum"),
    "not posted": Phrase("Not posted to the forum"),
    # The outcomes of runs that are not named after an event.
    "asked": Phrase("Asked"),
    "dropped": Phrase("Dropped"),
    "unavailable": Phrase("Provider or gateway failed"),
    "stopped": Phrase("Stopped"),
    "lost": Phrase("Lost"),
}
FINISHES = ("done", "cancelled")
PROBLEMS = (
    "blocked",
    "failed",
    "check failed",
    "lease ended",
    "interrupted",
    "not run",
    "not started",
    "no verdict",
    "overdue",
    "stalled",
    "series stopped",
    "not posted",
    "not delivered",
    "answer not sent",
)


def quotes_output(event: object) -> bool:
    """Tell whether the event's note may be what a program printed, which is no Markdown."""
    return str(event).endswith("failed")


def tone_of(event: object) -> str:
    """Return the style of an event's or an outcome's badge."""
    name = str(event).rpartition(": ")[2]
    if name in ("blocked", "asked"):
        return "is-blocked"
    if name in (*PROBLEMS, "unavailable", "lost"):
        return "bad"
    return "good" if name == "done" else ""
