import itertools
import shutil

import pytest

from tests.faults.ledger import Ledger
from tests.support.forks import run_python
from tests.support.home import run

# At the chosen write or rename, the process dies or finds the disk full from then on.
FAULTY = """
import os, resource, sys
sys.dont_write_bytecode = True  # The limit would cut it short.
from agent_todo_daemon.cli.main import run
fault, left = sys.argv.pop(1), int(sys.argv.pop(1))
def watch(event, arguments):
    global left
    is_write = event == "open" and str(arguments[0]).endswith(("tmp", "archive.jsonl")) and arguments[2] & os.O_CREAT
    if (is_write or event == "os.rename") and (left := left - 1) == -1:
        os.write(2, b"struck")
        if fault == "kill":
            os._exit(9)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))
sys.addaudithook(watch)
run()"""


@pytest.mark.parametrize("fault", ["kill", "full disk"])
@pytest.mark.parametrize("act", ["dispatch", "done", "cancel"])
def test_a_fault_at_each_write_of_a_hand_off_and_its_archiving(home, tmp_path, fault, act):
    ledger = Ledger(home, "coder", "reviewer")
    task = ledger.run("coder", "dispatch", "Review", "--to-agent", "reviewer")
    name, *arguments = {
        "dispatch": ["coder", "dispatch", "Another", "--to-agent", "reviewer"],
        "done": ["reviewer", "done", task, "--note", "Approved"],
        "cancel": ["coder", "cancel", task],
    }[act]
    for agent_id, ws in ledger.workspaces.items():
        shutil.copytree(ws.data, tmp_path / agent_id)
    for number in itertools.count():
        for agent_id, ws in ledger.workspaces.items():
            shutil.rmtree(ws.data)
            shutil.copytree(tmp_path / agent_id, ws.data)
        ledger.acknowledged["coder"] = {
            id_ for id_ in ledger.acknowledged["coder"] if id_ == task or "old" in id_
        }
        ledger.results.clear()
        ledger.events.clear()
        ended = run_python(FAULTY, fault, number, *arguments, "--agent", name, "--json")
        assert "Traceback" not in ended.stderr
        if ended.returncode == 0:
            ledger.note(name, arguments, ended.stdout)
        elif fault == "full disk":
            assert "Free some space" in ended.stderr
        run("agent-todo-daemon", "--once")
        ledger._check()
        if "struck" not in ended.stderr:
            break
    assert number >= 10
