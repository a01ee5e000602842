"""A scripted agent. The daemon runs it as the `wake` command, in the agent's workspace."""

import json
import os
import subprocess
import sys
import time

PACE = float(sys.argv[1])


def todo(*arguments: str) -> dict | None:
    done = subprocess.run(["agent-todo", *arguments, "--json"], capture_output=True, check=True)
    return json.loads(done.stdout)


def say(text: str) -> None:
    with open(os.path.expanduser("~/story"), "a") as story:
        print(f"{os.environ['AGENT_TODO_AGENT']:>9}: {text}", file=story)


def do(task: dict) -> None:
    action = task["next_action"]
    time.sleep(PACE)
    if action == "get it reviewed":
        review = todo("dispatch", "Review the login fix", "--to-agent", "reviewer")
        todo("edit", task["parent_id"], "--depends-on", review["id"])
        say("hands a review to reviewer, and makes the release wait for it")
        todo("done", task["id"], "--note", "Sent to reviewer")
    elif action == "Review the login fix" and task["attempts"] == 1:
        todo("progress", task["id"], "--note", "Read session.py; the tests are next")
        time.sleep(PACE)
        say("fails, because the test runner crashed. The daemon will try again")
        todo("fail", task["id"], "--reason", "The test runner crashed")
    elif action == "Review the login fix":
        say("approves on the second attempt, with the first one's notes in its brief")
        todo("done", task["id"], "--note", "Approved, with one nit")
    elif action == "Announce the release" and task["history"][-3]["event"] != "unblocked":
        say("is blocked, and needs you: press Unblock on the board")
        todo("block", task["id"], "--reason", "I need the password of the blog")
    else:
        say(f"finishes: {task['title']}")
        todo("done", task["id"], "--note", "Done")


while task := todo("start"):
    do(task)
