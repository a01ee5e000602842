"""`unblock` at the sender reaches the other machine, and work that goes to and fro ends."""

import json
import sys

from tests.support.home import SCRIPTS, run, wait_for
from tests.support.relay import taken

LIMIT = 3
PASS_IT_ON = """
import subprocess, sys
subprocess.run([sys.argv[1], "dispatch", "Your turn", "--to-agent", *sys.argv[2:]], check=True)
print("TASK_DONE")
"""


def blocked(coder, reviewer, task, question):
    reviewer("block", task, "--reason", question)
    wait_for(lambda: coder.show(task)["result"] == question)


def notes(ws, task, event):
    return [entry.get("note") for entry in ws.show(task)["history"] if entry["event"] == event]


def test_each_answer_frees_the_task_once(desk, server, broker):
    desk.start()
    server.start()
    coder, reviewer = desk["coder"], server["reviewer"]
    task = taken(coder, "reviewer@server")
    for question, answer in [("Which branch?", "main"), ("Sure?", "main"), ("Really?", "")]:
        blocked(coder, reviewer, task, question)
        coder("unblock", task, "--note", answer)
        wait_for(lambda: coder.show(task)["delegated_status"] == "running")
    assert notes(reviewer, task, "unblocked") == ["main", "main", None]
    assert "unblocked: main\n" in reviewer.inbox
    blocked(coder, reviewer, task, "And now?")
    server.running.stop()
    server.start().wait_for_log("sent the report")
    assert reviewer.status_of(task) == "blocked"


def test_an_answer_that_crosses_a_new_question_is_only_a_note(desk, server):
    desk.start()
    server.start()
    coder, reviewer = desk["coder"], server["reviewer"]
    task = taken(coder, "reviewer@server")
    blocked(coder, reviewer, task, "Which branch?")
    server.running.stop()
    coder("unblock", task, "--note", "Yes, main")
    reviewer("unblock", task)
    reviewer("block", task, "--reason", "May I delete it?")
    server.start()
    wait_for(lambda: notes(coder, task, "reviewer@server: note") == ["Yes, main"])
    assert (reviewer.status_of(task), notes(reviewer, task, "note")) == ("blocked", ["Yes, main"])


def test_runs_from_cron_carry_a_hand_off_its_question_the_answer_and_the_result(desk, server):
    coder, reviewer = desk["coder"], server["reviewer"]

    def once(*machines):
        for machine in machines:
            with machine.entered():
                run("agent-todo-daemon", "--once")

    task = coder.dispatch("reviewer@server", "Review", "--no-follow-up")
    once(desk, server)
    reviewer("block", task, "--reason", "Which branch?")
    once(server, desk)
    coder("unblock", task, "--note", "main")
    once(desk, server)
    assert "unblocked: main\n" in reviewer.inbox
    reviewer("done", task, "--note", "Approved")
    once(server, desk)
    assert coder.show(task)["result"] == "Approved"


def test_ping_pong_between_machines_stops_and_a_person_at_the_sender_lets_it_go_on(desk, server):
    coder, reviewer = desk["coder"], server["reviewer"]
    for machine, other in ((desk, "reviewer@server"), (server, "coder@desk")):
        command = [sys.executable, "-c", PASS_IT_ON, str(SCRIPTS / "agent-todo"), other]
        defaults = {"run": [*command, "--no-follow-up"], "max_chain": LIMIT}
        machine.settings(
            json.dumps(json.loads(machine.settings_file.read_text()) | {"defaults": defaults})
        )
        machine.start()

    def own(ws):
        return [task["status"] for task in ws.stored if not task.get("delegated_to")]

    def has_stopped():
        assert len(own(coder)) <= 2 * LIMIT + 2, "the loop goes on"
        return {*own(coder), *own(reviewer)} == {"done", "blocked"}

    coder.add("Begin")
    wait_for(has_stopped, timeout=90)
    assert (own(coder), own(reviewer)) == (["done"] * (LIMIT + 1), ["done"] * LIMIT + ["blocked"])
    wait_for(lambda: "may be a loop" in coder.stored[-1]["result"])
    held = reviewer.stored[-1]["id"]
    coder("unblock", held)
    wait_for(lambda: reviewer.status_of(held) == "done")
    wait_for(has_stopped, timeout=90)
    assert own(reviewer) == ["done"] * 2 * LIMIT + ["blocked"]


def test_what_a_person_dispatches_is_never_counted(desk, server):
    chosen = json.loads(server.settings_file.read_text())
    server.settings(json.dumps(chosen | {"defaults": {"max_chain": 1}}))
    desk.start()
    server.start()
    desk["coder"]("start", desk["coder"].add())
    for _ in range(3):
        taken(desk["coder"], "reviewer@server")
    assert [task["status"] for task in server["reviewer"].stored] == [
        "running",
        "pending",
        "pending",
    ]
