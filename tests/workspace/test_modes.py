"""Who may read what we store."""

import os
import stat

import pytest

from tests.support.home import run
from tests.workspace.test_store import finished


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in files}


def test_new_queues_state_and_caches_are_private(home):
    (coder,) = home.agents("coder")
    home.settings("defaults: {wake: [sh, -c, 'exit 0']}")
    coder.add("A secret")
    run("agent-todo-daemon", "--once")
    found = modes(coder.data, home.path / ".local/state", home.path / ".cache")
    assert {"tasks.json", "inbox.md", "tasks.last-good.json"} < found.keys()
    assert set(found.values()) == {0o600}


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_a_queues_other_files_get_its_mode(home, mode):
    (coder,) = home.agents("coder")
    coder.store(*finished(120))
    coder.add()
    coder.tasks_file.chmod(mode)
    run("agent-todo-daemon", "--once")
    found = modes(coder.data)
    names = ["tasks.json", "inbox.md", "tasks.last-good.json", "archive.jsonl", "cache.json"]
    assert {found[name] for name in names} == {mode}
