"""What the runtime for a `run` command does beyond the contract."""

import os
import shutil
import subprocess
import sys

import psutil
import pytest

from agent_todo_daemon.runtimes import command
from agent_todo_daemon.runtimes.base import Activity, Ending
from agent_todo_daemon.runtimes.command import CommandRuntime
from tests.support.home import ROOT, wait_for, write
from tests.support.runs import Runs, is_alive, wait_for_pid


@pytest.fixture
def shell(home, ws):
    def make(script):
        runtime = CommandRuntime(["sh", "-c", script], {"PATH": os.defpath})
        return Runs(home.path, ws.path, lambda: runtime)

    return make


def start_and_die(runs, script):
    """Start a run from a process that is then killed, as a daemon may be."""
    request = runs.request()
    fields = [getattr(request, name) for name in request.__match_args__ if name != "spared"]
    source = f"""
import os, threading
from agent_todo_daemon.runtimes.base import RunRequest
from agent_todo_daemon.runtimes.command import CommandRuntime
runtime = CommandRuntime(["sh", "-c", {script!r}], {{"PATH": os.defpath}})
runtime.start(RunRequest(*{fields!r}), lambda _: os._exit(0))
threading.Event().wait()"""
    subprocess.run([sys.executable, "-c", source], cwd=ROOT, check=True, timeout=60)
    return request


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("echo TASK_DONE; echo No key. >&2; exit 3", "The command exited with status 3. No key."),
        ("echo Not logged in; exit 1", "The command exited with status 1. Not logged in"),
        (r"printf '\033[31mNo\033[0m' >&2; exit 1", "The command exited with status 1. No"),
        ("kill -9 $$", "The command was ended by signal 9."),
    ],
)
def test_a_command_that_fails_gives_its_reason_and_no_reply(shell, script, error):
    ended = shell(script).start().end()
    assert (ended.ending, ended.reply, ended.error) == (Ending.FAILED, "", error)


def test_only_the_end_of_a_long_complaint_is_kept(shell):
    error = shell("seq 100000 >&2; exit 1").start().end().error
    assert (error.endswith("\n100000"), len(error) < 1100) == (True, True)


def test_a_reply_is_standard_output_alone_without_colours(shell):
    script = r"echo thinking >&2; printf 'caf\351\n\033[1;32mTASK_DONE\033[0m'"
    assert shell(script).start().end().reply == "caf\ufffd\nTASK_DONE"


def test_a_command_knows_its_task_and_need_not_read_the_brief(shell, ws):
    runs = shell("echo $AGENT_TODO_AGENT $AGENT_TODO_TASK $AGENT_TODO_WORKSPACE")
    assert runs.start("word " * 100_000).end().reply == f"ops t1 {ws.path}\n"


def test_output_is_a_sign_of_life_and_endless_output_is_stopped(shell, monkeypatch):
    monkeypatch.setattr(command, "_LARGEST_OUTPUT", 100)
    watched = shell("while :; do echo again and again >&2; sleep 0.01; done").start()
    assert (watched.end().ending, Activity() in watched.events) == (Ending.FAILED, True)


def test_a_command_that_ignores_the_request_to_stop_is_killed(shell, ws, monkeypatch):
    monkeypatch.setattr(command, "TIME_TO_END", 0.2)
    runs = shell("trap '' TERM; (sleep 600 & echo $! > pid); sleep 600")
    watched = runs.start()
    wait_for_pid(ws.path / "pid")
    watched.run.stop()
    assert watched.end().ending is Ending.STOPPED
    wait_for(lambda: not is_alive(ws.path / "pid"))
    assert runs.reattach(watched.request).end().ending is Ending.STOPPED


def test_what_a_command_leaves_running_neither_holds_up_nor_joins_the_next_run(shell, ws):
    first = shell("(while :; do echo noise; sleep 0.01; done) & echo $! > pid").start().end()
    try:
        assert first.ending is Ending.REPLIED
        assert shell("sleep 0.1; echo Mine.").start().end().reply == "Mine.\n"
        assert is_alive(ws.path / "pid")
    finally:
        psutil.Process(int((ws.path / "pid").read_text())).kill()


def test_a_program_in_the_workspace_is_not_run_through_a_relative_path(home, ws, monkeypatch):
    write(ws.path / "agent", "#!/bin/sh\necho > ran\n").chmod(0o755)
    monkeypatch.setenv("PATH", f".{os.pathsep}")
    ended = Runs(home.path, ws.path, lambda: CommandRuntime(["agent"], os.environ)).start().end()
    assert (ended.ending, (ws.path / "ran").exists()) == (Ending.UNAVAILABLE, False)


@pytest.mark.parametrize(("words", "ending"), [("Done.", Ending.REPLIED), ("", Ending.LOST)])
def test_a_command_that_outlives_the_daemon_has_no_twin_and_is_heard_out(shell, ws, words, ending):
    runs = shell("echo > twin")
    request = start_and_die(runs, f"until [ -e go ]; do sleep 0.01; done; printf '{words}'")
    assert "still running" in runs.start().end().error
    watched = runs.reattach(request).wait_until_accepted()
    (ws.path / "go").touch()
    assert (watched.end().ending, watched.end().reply) == (ending, words)
    assert not (ws.path / "twin").exists()
    assert runs.start().end().ending is Ending.REPLIED


def test_a_command_is_waited_for_even_if_the_daemons_state_is_lost(shell, ws):
    runs = shell("")
    request = start_and_die(runs, "until [ -e go ]; do sleep 0.01; done; echo > over")
    shutil.rmtree(request.folder)
    watched = runs.reattach(request)
    assert "still running" in runs.start().end().error
    (ws.path / "go").touch()
    assert (watched.end().ending, (ws.path / "over").exists()) == (Ending.LOST, True)
