import itertools
import os
from collections import Counter

from agent_todo_daemon.core.queue import FINISHED_KEPT
from tests.support.home import wait_for

# `make test` kills the broker and each daemon once, and `make faults` four times.
KILLS, BATCH = (12, 15) if "FAULT_KILLS" in os.environ else (3, 6)
HAND_OFFS = KILLS * BATCH
# With these as a queue's newest, each task is archived as soon as it may be.
NEWEST = [
    {"id": f"newest-{number}", "status": "done", "completed_at": "2999-01-01T00:00:00+00:00"}
    for number in range(FINISHED_KEPT)
]


def every_task(ws):
    tasks = ws("list", "--json").json + ws("list", "--archived", "--json").json
    return [task for task in tasks if not task["id"].startswith("newest")]


def events(task, name):
    return sum(entry["event"] == name for entry in task["history"])


def test_every_task_runs_and_every_result_returns_once_while_all_are_killed_in_turn(
    desk, server, broker
):
    coder, reviewer = desk["coder"], server["reviewer"]
    coder.store(*NEWEST)
    reviewer.store(*NEWEST)
    desk.start()
    server.start()
    runs = Counter()

    def work():
        while task := reviewer("start", "--json").json:
            runs[task["id"]] += 1
            reviewer("done", task["id"], "--note", f"result of {task['title']}")

    def results():
        return [task for task in every_task(coder) if task["task_type"] == "follow-up"]

    sent = {}
    victims = itertools.cycle([broker, server, desk])
    for batch in range(KILLS):
        victim = next(victims)
        for number in range(BATCH):
            title = f"task {batch}.{number}"
            sent[coder.dispatch("reviewer@server", title)] = title
            if number == BATCH // 2:  # With messages on their way in both directions.
                work()
                (broker if victim is broker else victim.running).kill()
        work()
        broker.start() if victim is broker else victim.start()

    def all_are_back():
        work()
        return len(results()) >= HAND_OFFS

    wait_for(all_are_back, timeout=90)
    wait_for(lambda: broker.messages_held() == 0)
    wait_for(lambda: len(reviewer("list", "--archived", "--json").json) == HAND_OFFS)
    assert runs == dict.fromkeys(sent, 1)
    assert Counter(task["id"] for task in every_task(reviewer)) == dict.fromkeys(sent, 1)
    records = [task for task in every_task(coder) if task["id"] in sent]
    assert {task["id"]: (task["result"], events(task, "done")) for task in records} == {
        task_id: (f"result of {title}", 1) for task_id, title in sent.items()
    }
    assert Counter(task["source"] for task in results()) == {f"task:{id_}": 1 for id_ in sent}
