import json
import shutil

import pytest

from tests.support.home import run, wait_for

ADDRESS = "reviewer@server"


def remote_agents(machine):
    return [row for row in machine.todo("agents", "list", "--json").json if "host" in row]


def follow_ups(ws):
    return [(task["title"], task["background"]) for task in ws.stored if "background" in task]


def test_a_review_goes_to_another_machine_and_its_verdict_reaches_the_merge(desk, server, broker):
    desk.start()
    server.start()
    coder, reviewer = desk["coder"], server["reviewer"]
    wait_for(lambda: remote_agents(desk))
    review = coder.dispatch("reviewer", "Review 补丁", "--priority", "high")
    coder.add("Merge", "--depends-on", review)
    wait_for(lambda: review in reviewer.inbox)
    assert "created_by_agent_id: coder@desk\n" in reviewer.inbox
    assert "priority: high\n" in reviewer.inbox
    reviewer("progress", review, "--note", "half way")
    wait_for(lambda: "reviewer@server: progress half way" in coder("show", review).out)
    reviewer("done", review, "--note", "Approved")
    wait_for(lambda: "- Review 补丁 [done] Approved" in coder.inbox)
    wait_for(lambda: broker.messages_held() == 0)
    assert len(coder.stored) == 2


def test_a_block_brings_a_follow_up_and_a_cancel_reaches_the_receiver(desk, server):
    desk.start()
    server.start()
    coder, reviewer = desk["coder"], server["reviewer"]
    task = coder.dispatch(ADDRESS)
    wait_for(lambda: task in reviewer.inbox)
    reviewer("block", task, "--reason", "No access")
    wait_for(lambda: follow_ups(coder) == [("reviewer@server is blocked: Review", "No access")])
    assert f"unblock {task[:8]} --note TEXT` answers it" in coder("why", task).out
    coder("cancel", task, "--reason", "Never mind")
    wait_for(lambda: reviewer.status_of(task) == "cancelled")
    assert reviewer.show(task)["result"] == "Never mind"


def test_names_are_listed_and_a_bare_id_must_be_unique(desk, server, machine, broker):
    for each in (server, machine("rented", broker.url, "reviewer", "scout"), desk):
        each.start()
    rows = remote_agents(desk)
    assert [row["agent_id"] for row in rows] == [
        "reviewer@rented",
        "scout@rented",
        "reviewer@server",
        "main@server",
    ]
    assert (
        f"scout@rented\tscout\tlast seen {rows[1]['last_seen']}" in desk.todo("agents", "list").out
    )
    coder = desk["coder"]
    refusal = coder("dispatch", "x", "--to-agent", "reviewer", status=1).err
    assert "reviewer@rented, reviewer@server" in refusal
    for typed, meant in [("Scout", "scout@rented"), ("main", "main"), ("main@DESK", "main")]:
        assert coder.show(coder.dispatch(typed))["delegated_to"] == meant
    server.agents("reviewer", "main", "newcomer")
    wait_for(lambda: "newcomer@server" in desk.todo("agents", "list").out)


def test_dispatch_needs_no_broker_and_a_host_that_was_off_catches_up(desk, server, broker):
    server.start().stop()
    broker.kill()
    daemon = desk.start(connected=False)
    daemon.wait_for_log("The broker cannot be used")
    coder = desk["coder"]
    assert "has not been announced" in coder("dispatch", "First", "--to-agent", ADDRESS).err
    withdrawn = coder.dispatch(ADDRESS, "Withdrawn")
    daemon.passes(desk["main"])
    assert "has not reached reviewer@server" in desk.todo("doctor", status=1).out
    broker.start()
    wait_for(lambda: all(task.get("delivered") for task in coder.stored))
    assert "has not answered" in coder("why", withdrawn).out
    coder("cancel", withdrawn)
    daemon.wait_for_log("sent the offer", times=3)
    daemon.stop()
    server.start()
    reviewer = server["reviewer"]
    wait_for(lambda: [t["status"] for t in reviewer.stored] == ["running", "cancelled"])


def test_an_offer_that_comes_again_after_the_archive_makes_no_task(desk, server, broker):
    server.start()
    task = {"id": "12345678-1234-4234-8234-123456789012", "title": "Once"}
    letter = json.dumps({"version": 1, "from": "coder", "to": "reviewer", "task": task}).encode()
    reviewer = server["reviewer"]
    broker.publish("agent-todo.server.desk.offer", letter)
    wait_for(lambda: task["id"] in reviewer.inbox)
    reviewer("done", task["id"], "--note", "Done once")
    wait_for(lambda: reviewer.stored[0].get("delivered", "").endswith("done"))
    server.running.stop()
    later = {"status": "done", "completed_at": "2999-01-01T00:00:00+00:00"}
    reviewer.store(*reviewer.stored, *({"id": f"t{n}"} | later for n in range(100)))
    reviewer("init")
    assert len(reviewer("list", "--archived", "--json").json) == 1
    broker.publish("agent-todo.server.desk.offer", letter)
    server.start().wait_for_log("sent the report")
    assert (reviewer.inbox, reviewer.show(task["id"])["result"]) == ("HEARTBEAT_OK\n", "Done once")


def test_a_broker_that_lost_its_disk_loses_no_task_and_no_result(desk, server, broker):
    coder, reviewer = desk["coder"], server["reviewer"]
    desk.start()
    server.start()
    finished = coder.dispatch(ADDRESS, "Finished", "--no-follow-up")
    wait_for(lambda: finished in reviewer.inbox)
    server.running.stop()
    unseen = coder.dispatch(ADDRESS, "Unseen")
    wait_for(lambda: coder.show(unseen)["delivered"])
    desk.running.stop()
    reviewer("done", finished, "--note", "Kept")
    with server.entered():
        run("agent-todo-daemon", "--once")
    assert reviewer.show(finished)["delivered"].endswith("done")
    lost = coder.dispatch(ADDRESS, "Lost with the disk")
    broker.kill()
    shutil.rmtree(broker.folder / "jetstream")
    coder.amend(lost, delivered="offered", relayed_in=coder.show(unseen)["relayed_in"])
    broker.start()
    desk.start()
    server.start()
    wait_for(lambda: coder.show(finished)["result"] == "Kept" and len(reviewer.stored) == 3)


def test_a_restart_of_the_broker_sends_nothing_again(desk, server, broker):
    daemon = desk.start()
    desk["coder"].dispatch(ADDRESS)
    daemon.wait_for_log("sent the offer")
    broker.kill()
    broker.start()
    daemon.wait_for_log("relay: connected", times=2)
    desk["coder"].dispatch(ADDRESS)
    wait_for(lambda: all(task.get("delivered") for task in desk["coder"].stored))
    assert broker.messages_held() == 2


def test_an_agent_that_the_other_machine_lacks_is_reported(desk, server):
    desk.start()
    server.start()
    task = desk["coder"].dispatch("nobody@server")
    wait_for(lambda: desk["coder"].status_of(task) == "cancelled")
    assert follow_ups(desk["coder"])[0][1] == "server has no agent 'nobody'"


def test_a_damaged_queue_keeps_its_offer_with_the_broker_and_holds_up_no_other(desk, server):
    reviewer = server["reviewer"]
    reviewer("init")
    reviewer.tasks_file.write_text("{")
    desk.start()
    server.start()
    held = desk["coder"].dispatch(ADDRESS)
    server.running.wait_for_log("stays with the broker")
    other = desk["coder"].dispatch("main@server")
    wait_for(lambda: other in server["main"].inbox)
    reviewer.store()
    wait_for(lambda: held in reviewer.inbox)


def test_a_series_and_the_longest_texts_travel_too(desk, server):
    desk.start()
    server.start()
    coder, reviewer = desk["coder"], server["reviewer"]
    first = coder.dispatch(ADDRESS, "Chore", "--repeat", "@daily")
    wait_for(lambda: reviewer.stored)
    reviewer("edit", first, "--not-before", "")
    for number in range(4):
        reviewer("progress", first, "--note", f"{number}" + "长" * 99_999)
    reviewer("done", first, "--note", "好" * 100_000)
    wait_for(lambda: len(reviewer.stored) == 2)
    assert coder.show(first)["result"] == "好" * 100_000


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--to-agent", "reviewer@a.b"], "was not found"),
        (["--to-agent", "nobody"], "was not found"),
        (["--to-agent", ADDRESS, "--depends-on", "ffff"], "was not found"),
        (
            ["--to-agent", ADDRESS, "--next-action", "长" * 99_000, "--source", "长" * 99_000],
            "512 KiB",
        ),
    ],
    ids=["host", "agent", "dependency", "size"],
)
def test_what_cannot_travel_is_refused(machine, arguments, said):
    coder = machine("desk", "nats://127.0.0.1:1", "coder")["coder"]
    assert said in coder("dispatch", "Review", *arguments, status=1).err
    assert not coder.tasks_file.exists()


def test_a_sender_that_no_daemon_would_serve_is_told_so(home, ws):
    (coder,) = home.agents("coder")
    assert "the relay is off" in coder("dispatch", "x", "--to-agent", ADDRESS, status=1).err
    home.settings("relay: {url: 'nats://127.0.0.1:1'}")
    assert "does not serve" in ws("dispatch", "x", "--to-agent", ADDRESS, status=1).err
