"""What the same 20 small tasks cost on one real gateway, given to it in different ways.

Half need no tool, and half need one command. All are given at once. The scripted model answers
at once and takes the fewest calls that each way allows. Each way has an agent of its own. The
gateway is of the older generation, the only one that reads the file that 1.2.1 relies on.

Left out, in the others' favour: the wait for a heartbeat, which comes each second here and each
30 minutes by default, and the heartbeats that find nothing. Only our agent has a skill to list.
"""

import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime

from agent_todo_daemon import async_thread
from agent_todo_daemon.openclaw.gateway.client import Gateway as Client
from agent_todo_daemon.workspace.heartbeat import BEGIN, END
from benchmarks import heartbeat_queue
from benchmarks.daemon import daemon_in
from benchmarks.heartbeat_queue import SCRIPT
from benchmarks.home import AGENT_TODO, Home, task
from benchmarks.openclaw import bare_turn, real_gateway
from tests.real_openclaw.gateway import OLD, PATIENCE
from tests.real_openclaw.model import Model
from tests.support.home import Workspace, wait_for, write
from tests.support.script import Exec

TITLES = [
    f"Errand {n}: " + ("say how full the disk is" if n % 2 else "name the capital of France")
    for n in range(20)
]
_WORK = "df -h . | tail -1"
_ANSWER = "Here is the answer."
_CLAIM = f"bash {SCRIPT} run-pending --claim"
_BEATING = {"heartbeat": {"every": "1s", "target": "none"}}
_AGENTS = {"ours": {}, "jobs": {}, "beats": _BEATING, "drains": _BEATING}

Messages = list[tuple[str, str]]


class Trial:
    """One way's turn. A task has its result when the model gives the answer."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._results: dict[str, float] = {}
        self._began = 0.0
        self.is_over = False

    @property
    def has_all_results(self) -> bool:
        return len(self._results) == len(TITLES)

    def run(self, name: str, agent: Callable[[Messages], object], give: Callable[[], None]) -> None:
        self._model.reset()
        self._model.script(agent)
        self._began = time.monotonic()
        give()
        wait_for(lambda: self.is_over, 10 * PATIENCE)
        time.sleep(3)  # Any call that follows the last result is paid for too.
        sizes, times = self._model.sizes, list(self._results.values())
        print(
            f"  {name}: {len(sizes)} model calls, {sum(sizes):,} characters; results after "
            f"{min(times):.1f} s at first, {statistics.median(times):.1f} s at the median, "
            f"{max(times):.1f} s at last",
            flush=True,
        )

    def note_result(self, title: str) -> None:
        assert title not in self._results, f"{title} was done twice"
        self._results[title] = time.monotonic() - self._began

    def answer_in_own_session(self, messages: Messages, ending: str = "") -> object:
        title = _latest_title(messages)
        if _needs_command(title) and messages[-1][0] != "tool":
            return Exec(_WORK)
        self.note_result(title)
        self.is_over = self.has_all_results
        return _ANSWER + ending


def measure() -> None:
    entries = {name: {"workspace": f"~/{name}"} | more for name, more in _AGENTS.items()}
    with real_gateway(OLD, entries) as (home, gateway, client):
        model = gateway.model
        model.script("HEARTBEAT_OK")
        for name in _AGENTS:  # This warms the gateway, and has it set up each workspace.
            write(home.path / name / "HEARTBEAT.md", "")
            bare_turn(client, name, "Hello.").result(PATIENCE)
        print(f"  OpenClaw {OLD}, {len(TITLES)} tasks")
        _through_jobs(client, Trial(model))
        _through_heartbeats(home, Trial(model), drains=False)
        _through_heartbeats(home, Trial(model), drains=True)
        _through_us(home, Trial(model))


def _through_us(home: Home, trial: Trial) -> None:
    ours = Workspace(home.path / "ours")
    home.run([AGENT_TODO, "install-skill"], ours.path)

    def give() -> None:
        for title in TITLES:
            home.run([AGENT_TODO, "add", title], ours.path)

    with daemon_in(home):
        trial.run(
            "agent-todo-daemon", lambda m: trial.answer_in_own_session(m, "\nTASK_DONE"), give
        )
        wait_for(lambda: [task["result"] for task in ours.stored] == [_ANSWER] * len(TITLES))


def _through_jobs(client: Client, trial: Trial) -> None:
    def give() -> None:
        for title in TITLES:
            job = {
                "name": title.partition(":")[0],
                "agentId": "jobs",
                "schedule": {"kind": "at", "at": datetime.now(UTC).isoformat()},
                "sessionTarget": "isolated",
                "payload": {"kind": "agentTurn", "message": title},
                "delivery": {"mode": "none"},
            }
            async_thread.submit(client.request_as_admin("cron.add", job)).result(PATIENCE)

    trial.run("OpenClaw's one-shot jobs", trial.answer_in_own_session, give)


def _through_heartbeats(home: Home, trial: Trial, drains: bool) -> None:
    """1.2.1 asks for one task a heartbeat. An agent that `drains` claims the next with `done`."""
    workspace = home.path / ("drains" if drains else "beats")
    write(workspace / SCRIPT, f'exec "{sys.executable}" -I -S "{heartbeat_queue.__file__}" "$@"\n')

    def agent(messages: Messages) -> object:
        role, text = messages[-1]
        if role != "tool":
            return Exec(_CLAIM)
        is_brief = "EXECUTE_NOW" in text
        if "task done" in text and not is_brief:
            if trial.has_all_results:
                write(workspace / "HEARTBEAT.md", "")
                trial.is_over = True
            return _ANSWER
        title = _latest_title(messages)
        if is_brief and _needs_command(title):
            return Exec(_WORK)
        trial.note_result(title)
        task_id = re.findall(r"(?m)^id: (.*)", "\n".join(text for _, text in messages))[-1]
        return Exec(f'bash {SCRIPT} done {task_id} --note "{_ANSWER}"' + f"; {_CLAIM}" * drains)

    def give() -> None:
        tasks = [task("pending") | {"title": title, "next_action": title} for title in TITLES]
        write(workspace / "queue.json", json.dumps(tasks))
        block = f"- Run `{_CLAIM}`. If it prints EXECUTE_NOW, do that task."
        write(workspace / "HEARTBEAT.md", f"{BEGIN}\n{block}\n{END}\n")

    how = "all in one heartbeat" if drains else "one task a heartbeat"
    trial.run(f"agent-todo 1.2.1's protocol, {how}", agent, give)


def _latest_title(messages: Messages) -> str:
    said = "\n".join(text for role, text in messages if role != "system")
    return TITLES[int(re.findall(r"Errand (\d+):", said)[-1])]


def _needs_command(title: str) -> bool:
    return "disk" in title
