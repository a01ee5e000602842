"""A queue that vanishes with open tasks is reported like a damaged one, and can be brought back."""

import shutil

import pytest

from agent_todo_daemon.actions.transaction import transaction
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.daemon.ownership import Ownership
from tests.support.home import todo, wait_for
from tests.support.runs import loaded_config
from tests.support.webhook import Webhook


def titles(ws):
    return sorted(task["title"] for task in ws.stored)


def test_repair_brings_the_tasks_back_after_new_writes(home):
    main, coder = home.agents("main", "coder")
    coder.add("Before")
    coder.tasks_file.unlink()
    assert "has been deleted" in main("dispatch", "After", "--to-agent", "coder").err
    assert "has been deleted" in coder("add", "Later").err
    assert "has been deleted" in todo("doctor", status=1).out
    assert "has been deleted" in todo("status").out
    todo("doctor", "--repair")
    assert titles(coder) == ["After", "Before", "Later"]
    assert not coder("add", "All is well").err


def test_two_deletions_in_a_row_lose_nothing(ws):
    for title in ("First", "Second"):
        ws.add(title)
        ws.tasks_file.unlink()
    ws.add("Third")
    ws("doctor", "--repair")
    assert titles(ws) == ["First", "Second", "Third"]


def test_a_queue_with_nothing_open_may_be_deleted(ws):
    ws("done", ws.add())
    ws.tasks_file.unlink()
    assert not ws("add", "Anew").err
    ws("doctor")


@pytest.mark.parametrize("what", ["the file", "the folder"])
def test_the_daemon_alerts_and_repair_restores(home, what):
    (coder,) = home.agents("coder")
    with Webhook() as hook:
        home.settings(f"alerts: ['{hook.url}']\ndefaults: {{wake: off}}")
        coder.add("Precious")
        home.daemon()
        wait_for(lambda: "Precious" in coder.inbox)
        (coder.tasks_file if what == "the file" else coder.data).rename(home.path / "trash")
        wait_for(lambda: "has been deleted" in str(hook.received))
        home.stop_daemons()
    todo("doctor", "--repair")
    assert titles(coder) == ["Precious"]


@pytest.mark.parametrize("is_before_the_read", [True, False])
@pytest.mark.parametrize("gone_first", ["", "tasks.json", "tasks.json tasks.last-good.json"])
def test_a_folder_that_is_deleted_during_a_pass_is_restored(home, gone_first, is_before_the_read):
    """`rm -r` takes the files one by one, so a pass can find any of them gone."""
    (coder,) = home.agents("coder")
    coder.add("Precious")
    coder("done", coder.add("Finished"))
    registry = loaded_config().registry
    agent = Agent(registry, registry.find("coder"), lambda _: None)
    ownership = Ownership(agent)

    def delete():
        for name in gone_first.split():
            (coder.data / name).unlink()
        if not gone_first:
            shutil.rmtree(coder.data)

    def make_pass(is_deleting=False):
        ownership.take(agent)
        if is_deleting and is_before_the_read:
            delete()
        with transaction(agent, agent.now()) as queue:
            pass
        if is_deleting and not is_before_the_read:
            delete()
        ownership.remember(queue)

    make_pass()
    make_pass(is_deleting=True)
    shutil.rmtree(coder.data, ignore_errors=True)
    make_pass()
    ownership.release()
    todo("doctor", "--repair")
    assert titles(coder) == ["Precious"]
