"""A machine on the last release. `relay-1.json` holds what its daemon published."""

import json

import pytest

from agent_todo_daemon.core.answers import Answer
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.integrations.relay.messages import LARGEST, OFFER, Message
from tests.support.home import ROOT, wait_for

OLD = json.loads((ROOT / "tests/formats/relay-1.json").read_text())


@pytest.fixture
def publish(desk, broker):
    def publish(subject, name, task=None, **changes):
        message = OLD[name] | changes
        if task:
            message["task"] = message["task"] | {"id": task}
        broker.publish(subject, json.dumps(message).encode())

    desk.start()
    publish("$KV.agent-todo-hosts.server", "presence")
    wait_for(lambda: "reviewer@server" in desk.todo("agents", "list").out)
    return publish


def test_its_offer_is_taken(desk, publish):
    publish("agent-todo.desk.server.offer", "offer")
    wait_for(lambda: "title: Fix it\n" in desk["main"].inbox)
    assert "created_by_agent_id: reviewer@server\n" in desk["main"].inbox


def test_its_reports_count_and_an_answer_that_it_cannot_take_says_so(desk, publish):
    coder = desk["coder"]
    task = coder.dispatch("reviewer@server")
    publish("agent-todo.desk.server.report", "blocked", task)
    wait_for(lambda: coder.show(task)["result"] == "Which?")
    coder("unblock", task, "--note", "main")
    wait_for(lambda: "answer not sent server runs an earlier release" in coder("show", task).out)
    publish("agent-todo.desk.server.report", "done", task)
    wait_for(lambda: coder.show(task)["result"] == "OK")


def test_it_is_not_asked_after_a_task_since_it_would_refuse_for_a_renamed_agent(desk, publish):
    coder = desk["coder"]
    task = coder.dispatch("reviewer@server")
    wait_for(lambda: coder.show(task)["relayed_in"])
    publish("agent-todo.desk.server.report", "blocked", task)
    publish("$KV.agent-todo-hosts.server", "presence", instance="new", agents={"critic": "critic"})
    wait_for(lambda: "critic@server" in desk.todo("agents", "list").out)
    later = coder.dispatch("critic@server")
    desk.running.wait_for_log(f"sent the offer of {later[:8]}")
    assert desk.running.log.count(f"sent the offer of {task[:8]}") == 1


def test_what_is_new_travels_beside_the_keys_that_it_reads():
    task = Task(dict(OLD["offer"]["task"]))
    answers = [Answer("主干", is_by_person=False)]
    message = Message(OFFER, "coder@desk", "reviewer@server", task, True, answers)
    sent = json.loads(message.encode(LARGEST))
    assert (sent["version"], sent.keys() - OLD["offer"].keys()) == (1, {"taken", "answers"})
    sent["answers"] += [7, {"text": 7, "by_person": True, "frees": True}]
    read = Message.decode(message.subject(), json.dumps(sent).encode())
    assert (read.was_taken, list(map(vars, read.answers))) == (True, list(map(vars, answers)))
