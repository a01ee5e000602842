"""The broker loses a message that it has acknowledged, and keeps its stream."""

import shutil
from datetime import UTC, datetime
from math import inf
from types import SimpleNamespace

import pytest

from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.integrations.relay.repeats import repeat_time
from tests.support.home import run, wait_for
from tests.support.relay import taken

ADDRESS = "reviewer@server"
RELAY = "from agent_todo_daemon.daemon.integrations.relay import presence, repeats; "
OFTEN_HEARD = RELAY + "presence.ANNOUNCE_SECONDS = 0.1"
SHORT_GAPS = RELAY + "repeats.FIRST_GAP = 0.1"
SHORT_SILENCE = RELAY + "repeats.LONGEST_SILENCE = 0.1"
AN_HOUR_AHEAD = """
import datetime, time
from agent_todo_daemon.agents.agent import Agent
now, seconds = Agent.now, time.time
Agent.now = lambda agent: now(agent) + datetime.timedelta(hours=1)
time.time = lambda: seconds() + 3600
"""


def purge(broker):
    wait_for(broker.messages_held)
    broker.ask(lambda js: js.purge_stream("agent-todo"))


def wait_for_announcements(broker, host, count):
    async def latest(jetstream):
        return (await (await jetstream.key_value("agent-todo-hosts")).get(host)).revision

    for _ in range(count):
        before = broker.ask(latest)
        wait_for(lambda before=before: broker.ask(latest) > before)


def last_number(broker):
    return broker.ask(lambda js: js.stream_info("agent-todo")).state.last_seq


@pytest.mark.parametrize("clock", ["", AN_HOUR_AHEAD], ids=["one clock", "two clocks"])
def test_a_lost_offer_is_repeated_once_its_receiver_is_on(desk, server, broker, clock):
    server.start().stop()
    desk.start(SHORT_GAPS, OFTEN_HEARD, clock)
    task = desk["coder"].dispatch(ADDRESS)
    purge(broker)
    wait_for_announcements(broker, "desk", 5)
    assert last_number(broker) == 1
    server.start(OFTEN_HEARD)
    wait_for(lambda: desk["coder"].show(task)["delegated_status"] == "running")
    assert len(server["reviewer"].stored) == 1


def test_a_lost_offer_is_repeated_from_cron(desk, server, broker):
    def once(*machines):
        for machine in machines:
            with machine.entered():
                run("agent-todo-daemon", "--once")

    task = desk["coder"].dispatch(ADDRESS)
    once(desk)
    purge(broker)
    desk["coder"].amend(task, handoff={})  # As 0.2.0 stored it.
    once(server, desk, server)
    assert task in server["reviewer"].inbox


def test_a_lost_answer_and_a_lost_cancellation_are_repeated_until_they_arrive(desk, server, broker):
    coder, reviewer = desk["coder"], server["reviewer"]
    desk.start(SHORT_GAPS)
    server.start(OFTEN_HEARD)
    asked, withdrawn = taken(coder, ADDRESS), taken(coder, ADDRESS)
    reviewer("block", asked, "--reason", "Which branch?")
    wait_for(lambda: coder.show(asked)["result"] == "Which branch?")
    server.running.stop()
    coder("unblock", asked, "--note", "main")
    coder("cancel", withdrawn)
    wait_for(lambda: coder.show(withdrawn)["delivered"] == "withdrawn")
    purge(broker)
    server.start(OFTEN_HEARD)
    wait_for(lambda: reviewer.status_of(withdrawn) == "cancelled")
    wait_for(lambda: "unblocked: main\n" in reviewer.inbox)
    wait_for(lambda: coder.show(withdrawn)["handoff"].get("ended_there"))

    def is_quiet():
        before = last_number(broker)
        wait_for_announcements(broker, "server", 10)
        return last_number(broker) == before

    wait_for(is_quiet)


def test_a_lost_result_is_asked_for(desk, server, broker):
    coder, reviewer = desk["coder"], server["reviewer"]
    server.start(OFTEN_HEARD)
    desk.start()
    task = taken(coder, ADDRESS)
    desk.running.stop()
    reviewer("done", task, "--note", "Approved")
    wait_for(lambda: reviewer.show(task)["delivered"].endswith("done"))
    purge(broker)
    desk.start(SHORT_SILENCE)
    wait_for(lambda: coder.show(task)["result"] == "Approved")


def test_a_stream_whose_files_are_gone_is_mended(desk, server, broker):
    daemon = desk.start(RELAY + "repeats.FIRST_GAP = 11")  # The broker closes an idle file by then.
    shutil.rmtree(broker.folder / "jetstream/$G/streams/agent-todo")
    task = desk["coder"].dispatch(ADDRESS)
    wait_for(lambda: "the offer" in daemon.log or "no such file" in daemon.log)
    server.start(OFTEN_HEARD)
    wait_for(lambda: task in server["reviewer"].inbox, timeout=60)
    assert "had lost the files" in daemon.log


@pytest.mark.parametrize(
    ("stored", "handoff", "mark", "gap"),
    [
        ({}, {}, "new", 20),
        ({}, {"repeats": 3}, "new", 160),
        ({}, {"repeats": 10**9}, "new", 86400),
        ({}, {}, "", 20),
        ({"delivered": ""}, {}, "new", inf),
        ({"delegated_status": "running"}, {"repeats": 3}, "new", 3600),
        ({"delegated_status": "running"}, {}, "", inf),
        ({"status": "done"}, {}, "new", inf),
        ({"status": "cancelled", "delivered": "withdrawn"}, {}, "new", 20),
        ({"status": "cancelled", "delivered": "withdrawn"}, {"ended_there": True}, "new", inf),
        ({"status": "cancelled", "delivered": "withdrawn"}, {"offered_at": ""}, "new", inf),
    ],
)
def test_the_gap_that_each_stored_record_gets(stored, handoff, mark, gap):
    sent = datetime(2027, 1, 4, tzinfo=UTC)
    record = {"status": "blocked", "delegated_to": ADDRESS, "delivered": "offered"} | stored
    record["handoff"] = {"offered_at": sent.isoformat()} | handoff
    presence = SimpleNamespace(marks={"server": mark})
    assert repeat_time(Task(record), presence) == sent.timestamp() + gap
