"""What every runtime must do. Each is driven by the same scripted steps."""

import os
import re
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
import pytest

from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.runtimes.base import Accepted, Ended, Ending
from agent_todo_daemon.runtimes.command import CommandRuntime
from agent_todo_daemon.runtimes.openclaw import OpenClawRuntime
from tests.runtimes.scripted_command import ScriptedCommand
from tests.support.gateway import NEW, OLD, StandInGateway
from tests.support.home import wait_for
from tests.support.runs import Runs, Watched, is_alive, wait_for_pid
from tests.support.script import Exec, Say, Stall


@dataclass
class Subject:
    """A runtime with an agent behind it. `heard` gets each message that reaches the agent."""

    runs: Runs
    workspace: Path
    set_steps: object
    take_away: object
    heard: list

    @property
    def is_openclaw(self):
        return isinstance(self.runs.runtime, OpenClawRuntime)

    def script(self, first, *rest):
        def listen(messages):
            text = messages[-1][1]
            named = re.search(r"^/.*/briefs/.*$", text, re.MULTILINE)
            self.heard.append(Path(named[0]).read_bytes().decode() if named else text)
            return first

        self.set_steps(listen, *rest)


@contextmanager
def openclaw(home, version, hide_token, yield_after):
    with StandInGateway(home, version) as gateway:
        (ops,) = gateway.agents("ops", hide_token=hide_token)
        gateway.yield_after = yield_after
        with Runs(home.path, ops.path) as runs:
            yield Subject(runs, ops.path, gateway.script, gateway.kill, [])


@contextmanager
def command(home, _):
    workspace = home.workspace("ops").path
    with ScriptedCommand(home) as agent:
        runs = Runs(home.path, workspace, lambda: CommandRuntime([str(agent.program)], os.environ))
        yield Subject(runs, workspace, agent.script, agent.program.unlink, [])


RUNTIMES = {
    "socket-new": lambda home, after: openclaw(home, NEW, False, after),
    "socket-old": lambda home, after: openclaw(home, OLD, False, after),
    "program-new": lambda home, after: openclaw(home, NEW, True, after),
    "program-old": lambda home, after: openclaw(home, OLD, True, after),
    "command": command,
}


@pytest.fixture
def yield_after():
    """The seconds after which OpenClaw lets a command go on in the background."""
    return 10


@pytest.fixture(params=RUNTIMES)
def subject(request, home, yield_after):
    with RUNTIMES[request.param](home, yield_after) as subject:
        yield subject


def test_the_message_reaches_the_agent_whole_and_its_reply_comes_back(subject):
    message = 'Check "it" $(now); 下班前\n' + "word " * 40_000 + "the end"
    reply = "很好\n" + "word " * 5000 + "\nTASK_DONE"
    subject.script(reply)
    watched = subject.runs.start(message)
    ended = watched.end()
    assert (watched.events[0], ended.ending, ended.error) == (Accepted(), Ending.REPLIED, "")
    assert (subject.heard, ended.reply.strip()) == ([message], reply)


def test_a_turn_works_in_the_workspace_and_its_reply_is_its_last_words(subject):
    subject.script(Exec("echo made > made", tokens=20, text="Let me see."), Say("Made.", tokens=30))
    ended = subject.runs.start().end()
    assert (ended.ending, ended.reply.strip(), ended.did_work) == (Ending.REPLIED, "Made.", True)
    assert ended.tokens == (50 if subject.is_openclaw else None)
    assert (subject.workspace / "made").read_text() == "made\n"


def test_an_empty_reply_is_still_a_reply(subject):
    subject.script("")
    ended = subject.runs.start().end()
    assert (ended.ending, ended.reply.strip()) == (Ending.REPLIED, "")


def test_a_reply_that_reads_like_an_error_is_a_reply(subject):
    subject.script("401 Incorrect API key provided")
    assert subject.runs.start().end().ending is Ending.REPLIED


def test_stopping_ends_the_turn_and_its_command(subject):
    pid = subject.workspace / "pid"
    subject.script(Exec("echo $$ > pid; exec sleep 600"), "Deployed.")
    watched = subject.runs.start().wait_until_accepted()
    wait_for_pid(pid)
    watched.run.stop()
    watched.run.stop()
    ended = watched.end()
    assert (ended.ending, ended.did_work) == (Ending.STOPPED, True)
    wait_for(lambda: not is_alive(pid))


@pytest.mark.parametrize("yield_after", [1])
@pytest.mark.parametrize("then", ["", "wait"], ids=["its command is over", "its command goes on"])
def test_stopping_spares_a_process_that_a_task_waits_for(subject, then):
    awaited, other = subject.workspace / "awaited", subject.workspace / "other"
    lingers = "wait" if subject.is_openclaw else ""  # Only OpenClaw would go on.
    subject.script(
        Exec(f"sleep 600 & echo $! > other; {lingers}"),
        Exec(f"sleep 600 & echo $! > awaited; {then}"),
        Stall(),
    )
    request = replace(subject.runs.request(), spared=lambda: [int(awaited.read_text())])
    watched = Watched(request, subject.runs.runtime.start, 60)
    wait_for_pid(awaited)
    try:
        watched.run.stop()
        assert watched.end().ending is Ending.STOPPED
        wait_for(lambda: not is_alive(other))
        assert is_alive(awaited)
    finally:
        psutil.Process(int(awaited.read_text())).kill()


def test_stopping_at_once_ends_the_run(subject):
    subject.script(Stall())
    watched = subject.runs.start()
    watched.run.stop()
    assert watched.end().ending is Ending.STOPPED


def test_stopping_a_run_that_is_over_reports_nothing_more(subject):
    subject.script("Done.")
    first = subject.runs.start()
    ended = first.end()
    first.run.stop()
    assert subject.runs.start().end().ending is Ending.REPLIED
    assert first.end() is ended


def test_runs_go_side_by_side_and_keep_their_replies_apart(subject, home):
    slow = Stall("Slow.")
    subject.script(slow, "Quick.")
    first = subject.runs.start()
    wait_for(slow.reached.is_set, 60)
    elsewhere = str(home.workspace("elsewhere").path)  # A workspace has one run at a time.
    request = replace(subject.runs.request(), workspace=elsewhere, folder=f"{elsewhere}-runs")
    assert Watched(request, subject.runs.runtime.start, 60).end().reply.strip() == "Quick."
    assert not first.has_ended
    slow.release()
    assert first.end().reply.strip() == "Slow."


def test_a_run_that_cannot_start_is_unavailable_and_check_says_why(subject):
    subject.runs.runtime.check()
    subject.take_away()
    with pytest.raises(AgentTodoError):
        wait_for(subject.runs.runtime.check)
    watched = subject.runs.start()
    error = watched.end().error
    assert watched.events == [Ended(Ending.UNAVAILABLE, error=error, did_work=False)]
    assert error


@pytest.mark.parametrize("is_over", [False, True])
def test_the_next_daemon_finds_a_run_and_begins_no_other(subject, is_over):
    stall = Stall(Exec("echo > over"))
    subject.script(stall, "Finished.")
    first = subject.runs.start().wait_until_accepted()
    wait_for(stall.reached.is_set, 60)
    subject.runs.restart()
    if is_over:
        stall.release()
        wait_for((subject.workspace / "over").exists)
    second = subject.runs.reattach(first.request).wait_until_accepted()
    assert is_over or not second.has_ended
    stall.release()
    ended = second.end()
    assert (ended.ending, ended.reply.strip(), ended.did_work) == (
        Ending.REPLIED,
        "Finished.",
        True,
    )
    assert len(subject.heard) == 1


def test_the_next_daemon_can_stop_a_run(subject):
    pid = subject.workspace / "pid"
    subject.script(Exec("echo $$ > pid; exec sleep 600"), "Deployed.")
    first = subject.runs.start().wait_until_accepted()
    wait_for_pid(pid)
    subject.runs.restart()
    second = subject.runs.reattach(first.request).wait_until_accepted()
    second.run.stop()
    assert second.end().ending is Ending.STOPPED
    wait_for(lambda: not is_alive(pid))


def test_a_run_that_never_arrived_is_not_given_an_earlier_ones_reply(subject):
    subject.script("Earlier.")
    earlier = subject.runs.start()
    earlier.end()
    watched = subject.runs.reattach(subject.runs.request(session=earlier.request.session))
    ended = watched.end()
    assert (ended.ending, ended.reply, ended.did_work) == (Ending.UNAVAILABLE, "", False)
    assert (watched.events, len(subject.heard)) == ([ended], 1)
