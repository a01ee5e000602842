"""A scripted agent. The daemon gives it a brief, and reads its reply, which ends with a verdict."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

PACE = float(sys.argv[1])
QUESTION = """The announcement is drafted. Where should it go?

- **The blog**, with the full changelog
- **The newsletter**, as one paragraph"""


def todo(*arguments: str) -> dict:
    done = subprocess.run(["agent-todo", *arguments, "--json"], capture_output=True, check=True)
    return json.loads(done.stdout)


def tell(text: str) -> None:
    with open(os.path.expanduser("~/story"), "a") as story:
        print(f"{os.environ['AGENT_TODO_AGENT']:>9}: {text}", file=story)


def hand_off_review(task: dict) -> str:
    review = todo("dispatch", "Review the login fix", "--to-agent", "reviewer")
    todo("edit", task["parent_id"], "--depends-on", review["id"])
    tell("hands a review to reviewer, and makes the release wait for it")
    return "Sent to reviewer.\nTASK_DONE"


def review(task: dict) -> str:
    time.sleep(PACE)
    if task["attempts"] == 1:
        tell("fails, because the test runner crashed. The daemon will try again")
        return "The test runner crashed.\nTASK_FAILED"
    tell("approves on the second attempt")
    return "**Approved**, with one nit: `session.py` still logs the old timeout.\nTASK_DONE"


def announce(task: dict) -> str:
    answers = [entry.get("note") for entry in task["history"] if entry["event"] == "unblocked"]
    if not answers:
        tell("has a question for you: answer it on the board")
        return f"{QUESTION}\nTASK_ASK"
    answer = answers[-1] or "wherever you like"
    tell(f"has your answer, and publishes: {answer}")
    return f"Published, as you said: {answer}\nTASK_DONE"


def deploy(task: dict) -> str:
    if not Path("backup.done").exists():
        Path("backup.started").touch()
        tell("starts a backup and waits for it, which costs nothing")
        return "The backup is running.\nTASK_WAIT --for-file backup.done"
    if task["attempts"] == 1:
        tell("says that it is done, but the smoke check will fail")
        return "Deployed.\nTASK_DONE"
    Path("migrated").touch()
    tell("reads the check's output, runs the migration and passes")
    return "Deployed, and the database is migrated.\nTASK_DONE"


def anything_else(task: dict) -> str:
    tell(f"finishes: {task['title']}")
    return "Finished.\nTASK_DONE"


SCENES = {
    "get it reviewed": hand_off_review,
    "Review the login fix": review,
    "Announce the release": announce,
    "Deploy to staging": deploy,
}

time.sleep(PACE)
task_id = os.environ["AGENT_TODO_TASK"]
while not (task := todo("show", task_id))["started_at"]:  # The daemon notes it in a moment.
    time.sleep(0.05)
print(SCENES.get(task["next_action"], anything_else)(task))
