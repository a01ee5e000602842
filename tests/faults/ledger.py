"""What users were told, and the check that it all still holds."""

import json
import re
from collections import Counter

from tests.support.home import wait_for

OLD = {"status": "done", "completed_at": "2020-01-01T00:00:00+00:00"}


class Ledger:
    """Each workspace starts with 100 finished tasks, so that every ending moves one to the archive."""

    def __init__(self, home, *names):
        self.workspaces = dict(zip(names, home.agents(*names), strict=True))
        self.acknowledged = {name: {f"old-{name}-{n}" for n in range(100)} for name in names}
        self.results = {}
        self.events = {}
        for name, ws in self.workspaces.items():
            ws.store(*({"id": task_id} | OLD for task_id in sorted(self.acknowledged[name])))

    def note(self, name, arguments, output):
        """Take note of a command that exited with 0 and printed this JSON."""
        if task := json.loads(output):
            self.acknowledged[name].add(task["id"])
            self.events[name, task["id"], task["revision"]] = task["history"][-1]
            if arguments[0] == "done":
                assert self.results.setdefault(task["id"], task["result"]) == task["result"]

    def run(self, name, *arguments):
        result = self.workspaces[name](*arguments, "--json")
        self.note(name, arguments, result.out)
        return result.json["id"]

    def briefed(self, name):
        """Add a task, see its brief, and finish it."""
        task = self.run(name, "add", "Urgent", "--priority", "urgent")
        wait_for(lambda: f"id: {task}" in self.workspaces[name].inbox)
        self.run(name, "done", task, "--note", "ok")

    def check(self):
        """A daemon must be running. Only it acts from here on, so this reads the files directly."""
        last = []

        def holds():
            try:
                self._check()
            except AssertionError as error:
                last[:] = [error]
                return False
            return True

        try:
            wait_for(holds)
        except AssertionError:
            raise last[0] from None

    def _check(self):
        tasks = {name: _stored_and_archived(ws) for name, ws in self.workspaces.items()}
        for name, ws in self.workspaces.items():
            own = tasks[name]
            assert not (lost := self.acknowledged[name] - own.keys()), f"lost: {lost}"
            _check_inbox(ws)
            for (place, task_id, revision), entry in self.events.items():
                if place == name:
                    _check_event(own[task_id], revision, entry)
            follow_ups = Counter(task["source"] for task in own.values() if "source" in task)
            for task in own.values():
                events = [entry["event"] for entry in task.get("history", [])]
                assert events.count("done") <= 1, f"finished twice: {task}"
                if task["id"] in self.results and not task.get("delegated_to"):
                    assert task["result"] == self.results[task["id"]], f"result changed: {task}"
                if receiver := task.get("delegated_to"):
                    theirs = tasks[receiver].get(task["id"])
                    _check_hand_off(task, theirs, follow_ups[f"task:{task['id']}"])
            assert not (litter := list(ws.data.glob(".*tmp"))), f"left behind: {litter}"


def _stored_and_archived(ws):
    live = ws.stored  # First, since a task reaches the archive before it leaves the queue.
    assert len({task["id"] for task in live}) == len(live), "a task is there twice"
    archive = ws.data / "archive.jsonl"
    archived = []
    for line in archive.read_bytes().splitlines() if archive.exists() else []:
        try:
            archived.append(json.loads(line))
        except ValueError:
            continue  # Cut short by a fault, so its task must be somewhere else.
    return {task["id"]: task for task in archived + live}


def _check_event(task, revision, entry):
    """The event that a command reported still stands at its place in the history."""
    since = task["revision"] - revision
    assert since >= 0, f"undone: {entry} of {task}"
    if since < len(task["history"]):
        assert task["history"][-1 - since] == entry, f"undone: {entry} of {task}"


def _check_inbox(ws):
    running = [task["id"] for task in ws.stored if task["status"] == "running"]
    briefed = re.findall(r"\AEXECUTE_NOW\nid: (.*)", ws.inbox)
    assert briefed == running, f"inbox {briefed}, queue {running}"
    if not running:
        assert ws.inbox == "HEARTBEAT_OK\n", f"inbox {ws.inbox!r}"
        assert all(task["status"] != "pending" for task in ws.stored), "ready work is not claimed"


def _check_hand_off(record, theirs, follow_ups):
    assert theirs, f"never delivered: {record}"
    if record["status"] == "cancelled" and record.get("delegated_status") != "cancelled":
        assert theirs["status"] in ("cancelled", "done"), f"not withdrawn: {theirs}"
        return
    is_over = theirs["status"] in ("done", "cancelled")
    assert record.get("delegated_status") == theirs["status"], f"out of step: {record}"
    assert (record["result"] == theirs["result"], follow_ups) == (True, is_over), f"{record}"
