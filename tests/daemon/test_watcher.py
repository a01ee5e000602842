import importlib
import shutil
import sys
import threading
from collections import defaultdict
from types import SimpleNamespace

import pytest

from agent_todo_daemon.daemon import watcher
from tests.support.home import wait_for, write


class NativeEvent:
    """FSEvents' report that something was created."""

    def __init__(self, path):
        self.path, self.inode = str(path), path.stat().st_ino
        self.is_created, self.is_directory = True, path.is_dir()

    def __getattr__(self, flag):
        return False


class Stream:
    def __init__(self, *_, **__):
        self._stopped = threading.Event()
        self.stop = self._stopped.set

    def run(self, _, on_started):
        on_started()
        self._stopped.wait()


@pytest.fixture
def changes():
    return defaultdict(int)


@pytest.fixture
def start(changes):
    started = []

    def count(subject, _):
        changes[subject] += 1

    def start():
        started.append(watcher.Watcher(count))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def fsevents(monkeypatch):
    """watchdog's own code for macOS, over a stand-in for its C module."""
    monkeypatch.setitem(sys.modules, "_watchdog_fsevents", SimpleNamespace(Stream=Stream))
    module = importlib.import_module("watchdog.observers.fsevents")
    monkeypatch.setattr(module, "_fsevents", SimpleNamespace(Stream=Stream))
    observer = module.FSEventsObserver()
    monkeypatch.setattr("agent_todo_daemon.daemon.watcher.observer.Observer", lambda: observer)
    monkeypatch.setattr(sys, "platform", "darwin")

    def created(path):
        for emitter in observer.emitters:
            emitter.queue_events(0, [NativeEvent(path)])

    return created


def test_fsevents_reports_the_awaited_folder_and_no_other(tmp_path, start, changes, fsevents):
    watching = start()
    for name in ("first", "second"):
        watching.follow(name, [f"{tmp_path}/{name}/tasks.json"])
    watching.follow("file", [f"{tmp_path}/config.yaml"])
    (tmp_path / "second").mkdir()
    fsevents((tmp_path / "second").resolve())
    wait_for(lambda: changes)
    assert list(changes) == ["second"]


def test_a_folder_made_just_before_the_watch_begins_is_reported(
    tmp_path, start, changes, monkeypatch
):
    renew = watcher.Watcher._renew

    def too_late(self, folder):
        (tmp_path / ".agent-todo").mkdir(exist_ok=True)
        renew(self, folder)

    monkeypatch.setattr(watcher.Watcher, "_renew", too_late)
    start().follow("agent", [f"{tmp_path}/.agent-todo/tasks.json"])
    assert changes["agent"]


def test_a_folder_in_the_place_of_a_file_asks_for_no_endless_passes(tmp_path, start, changes):
    (tmp_path / "tasks.json").mkdir()
    start().follow("agent", [f"{tmp_path}/tasks.json"])
    assert not changes


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_both_ways_of_watching_report_saves_and_removals_but_no_reads(
    tmp_path, monkeypatch, platform
):
    if platform == "linux" != sys.platform:
        pytest.skip("needs inotify")
    monkeypatch.setattr(sys, "platform", platform)
    heard = []
    watching = watcher.Watcher(lambda *change: heard.append(change))
    folder = tmp_path / "data"
    write(folder / "read", "x")
    for name in ("read", "saved"):
        watching.follow(name, [f"{folder}/{name}"])
    (folder / "read").read_text()
    write(folder / "saved", "x")
    wait_for(lambda: heard)
    (folder / "saved").unlink()
    wait_for(lambda: ("saved", True) in heard)
    assert set(heard) == {("saved", False), ("saved", True)}
    shutil.rmtree(folder)
    wait_for(lambda: ("read", True) in heard)
    watching.stop()


@pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
def test_many_folders_need_no_more_threads_than_one(tmp_path, start):
    watching, before = start(), threading.active_count()
    for number in range(50):
        (tmp_path / str(number)).mkdir()
        watching.follow(str(number), [f"{tmp_path}/{number}/tasks.json"])
    assert threading.active_count() <= before + 2
