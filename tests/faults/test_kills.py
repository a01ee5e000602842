import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.ledger import Ledger
from tests.support.home import write

KILLS = int(os.environ.get("FAULT_KILLS", 40))
SEED = int(os.environ.get("FAULT_SEED", 1))
NAMES = ("a", "b", "c")
# It says when its imports are over, so that a kill lands in the work and not before it.
COMMAND = """
import sys
import agent_todo_daemon.cli.adding, agent_todo_daemon.cli.work
from agent_todo_daemon.cli.main import run
print(file=sys.stderr, flush=True)
run()"""


class Storm:
    def __init__(self, ledger):
        self.ledger = ledger
        self.counts = Counter()
        self.lock = threading.Lock()

    @property
    def is_over(self):
        return self.counts["commands killed"] + self.counts["daemons killed"] >= KILLS

    def keep_commanding(self, chooser):
        while not self.is_over:
            name = chooser.choice(NAMES)
            arguments = self.choose(chooser, name)
            command = [sys.executable, "-c", COMMAND, *arguments, "--agent", name, "--json"]
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.PIPE
            ) as process:
                process.stderr.readline()
                if chooser.random() < 0.6:
                    time.sleep(chooser.uniform(0, 0.04))
                    process.kill()
                out, err = process.communicate()
            assert b"Traceback" not in err
            with self.lock:
                ending = {0: "acknowledged", 1: "refused", -9: "killed"}[process.returncode]
                self.counts[f"commands {ending}"] += 1
                if process.returncode == 0:
                    self.ledger.note(name, arguments, out)

    def choose(self, chooser, name):
        stored = self.ledger.workspaces[name].stored
        running = [task["id"] for task in stored if task["status"] == "running"]
        delegated = [task["id"] for task in stored if task["status"] == "blocked"]
        other = chooser.choice([each for each in NAMES if each != name])
        choices = [["add", "Work"], ["dispatch", "Help", "--to-agent", other], ["start"]]
        choices += [["done", task, "--note", f"{chooser.random()}"] for task in running] * 4
        choices += [["fail", task] for task in running] + [
            ["cancel", task] for task in delegated[:1]
        ]
        return chooser.choice(choices)


def test_sigkill_at_random_moments(home):
    ledger = Ledger(home, *NAMES)
    home.settings("defaults: {retry_after: 0, max_attempts: 1000}")
    storm, chooser = Storm(ledger), random.Random(SEED)
    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(storm.keep_commanding, random.Random(SEED + n)) for n in (1, 2)]
        while not storm.is_over and not any(worker.done() for worker in workers):
            daemon = home.daemon(ready="INFO a: serving")  # That comes before its first pass.
            time.sleep(chooser.uniform(0, chooser.choice([0.03, 0.5])))
            daemon.kill()
            storm.counts["daemons killed"] += 1
    for worker in workers:
        worker.result()
    home.daemon()
    ledger.check()
    print(dict(storm.counts), len(ledger.results), "results")
    assert storm.counts["commands killed"]
    assert storm.counts["commands acknowledged"]


@pytest.mark.parametrize("harm", ["lost", "inbox", "result changed", "finished twice", "undone"])
def test_the_ledger_notices_harm(home, harm):
    ledger = Ledger(home, "a")
    ws, task = ledger.workspaces["a"], ledger.run("a", "add", "Work")
    ledger.run("a", "done", task, "--note", "first")
    ledger._check()
    if harm == "lost":
        ws.store(*ws.stored[:-1])
    elif harm == "inbox":
        write(ws.data / "inbox.md", f"EXECUTE_NOW\nid: {task}\n")
    elif harm == "result changed":
        ws.amend(task, result="second")
    elif harm == "finished twice":
        ws.amend(task, revision=3, history=[*ws.stored[-1]["history"], {"event": "done"}])
    else:
        ws.amend(task, revision=1, history=ws.stored[-1]["history"][:1])
    with pytest.raises(AssertionError, match=harm):
        ledger._check()
