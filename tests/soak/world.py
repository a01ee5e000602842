"""The processes of a soak, and what can be seen of them from outside."""

import json
import time
from collections import deque
from contextlib import ExitStack, suppress

import psutil

from tests.real_openclaw.chat_gateway import GROUP, OWNER, ChatGateway
from tests.real_openclaw.gateway import NEW
from tests.real_openclaw.model import Model
from tests.soak.careless import TOKENS_PER_TASK, CarelessScript
from tests.soak.plan import AGENTS, MAX_ATTEMPTS, MAX_CHAIN
from tests.support.daemon import Daemon
from tests.support.forum import Forum
from tests.support.home import Workspace, run, write
from tests.support.webhook import Webhook

# A week's work comes within an hour, so the limits for an hour and a day are lifted.
_SETTINGS = {
    "max_wakes_per_hour": 100_000,
    "max_promises_per_day": 100_000,
    "retry_after": "2s",
    "max_attempts": MAX_ATTEMPTS,
    "max_chain": MAX_CHAIN,
    "max_tokens_per_task": TOKENS_PER_TASK,
}

# OpenClaw must not prune sessions, or it would hide those that we leave. The rest makes turns cheap.
_OPENCLAW = {
    "session": {"maintenance": {"mode": "warn"}},
    "tools": {"allow": ["exec", "process", "read"]},
    "skills": {"allowBundled": ["none"], "load": {"watch": False}},
}


class World:
    """Everything lives in `folder`, which is the HOME of every process."""

    def __init__(self, folder, jobs):
        self.folder = folder
        self.effects = write(folder / "effects", "")
        self.script = CarelessScript(jobs, self.effects)
        self.daemons = []
        self._queues = {agent: _Queue(Workspace(folder / agent)) for agent in AGENTS}
        self._running = ExitStack()

    def start(self):
        for agent in AGENTS:
            (self.folder / agent).mkdir()
        model = Model()
        self._running.callback(model.server_close)
        self._running.callback(model.shutdown)
        model.script = self.script
        model.requests = model.conversations = deque(maxlen=0)
        self.alerts = self._running.enter_context(Webhook())
        forum = self._running.enter_context(Forum(self.folder / "forum.db"))
        self.forum, *_ = forum.members("alice", *AGENTS)
        settings = {"defaults": _SETTINGS, "forum": {"url": forum.url}, "alerts": [self.alerts.url]}
        write(self.folder / ".config/agent-todo/config.yaml", json.dumps(settings))
        self.gateway = ChatGateway(NEW, self.folder, model)
        self._running.callback(self.gateway.close)
        self.gateway.amend(**_OPENCLAW)
        self.todo("setup", "--yes", "--no-service", timeout=600)
        self.gateway.start()
        self.start_daemon()

    def close(self):
        for daemon in self.daemons[-1:]:
            daemon.kill_with_children()
        self._running.close()

    def start_daemon(self):
        log = self.folder / f"daemon-{len(self.daemons):02}.log"
        self.daemons.append(Daemon(log, [], env=self.gateway.environment))
        self.daemons[-1].wait_until("INFO ready")

    def todo(self, *arguments, **options):
        return run("agent-todo", *arguments, env=self.gateway.environment, cwd="/", **options)

    def tasks(self):
        return [task for queue in self._queues.values() for task in queue.tasks()]

    def say(self, chat, text):
        service, place = chat.split()
        if service == "irc":
            self.gateway.alice.say(place, text if place == "#two" else f"clawbot: {text}")
        else:
            self.gateway.telegram.say(OWNER, GROUP, text, int(place))

    def heard(self, chat):
        service, place = chat.split()
        if service == "irc":
            return "\n".join(self.gateway.alice.heard(place))
        return "\n".join(m["text"] for m in self.gateway.telegram.messages(GROUP, int(place)))

    def sessions(self):
        """Ask the gateway itself, since the daemon's own list would not show one that it lost."""
        listed = self.gateway.call("sessions.list", limit=100_000)
        return [session["key"] for session in listed["sessions"]]

    def sample(self):
        """Measure the daemon and its state, or return None if it is being replaced."""
        with suppress(psutil.Error, FileNotFoundError):
            process = psutil.Process(self.daemons[-1].process.pid)
            state = (self.folder / ".local/state/agent-todo").rglob("*")
            sizes = {path: path.stat().st_size for path in state if path.is_file()}
            records = [path for path in sizes if path.name.startswith(("turn-", "send-"))]
            agents = [json.loads(p.read_bytes()) for p in sizes if p.match("*.agents/[!.]*.json")]
            sums = [agent.get("spending", {}).get("tasks", {}) for agent in agents]
            record_bytes, sum_bytes = sum(sizes[p] for p in records), len(json.dumps(sums))
            return {
                "at": time.time(),
                "pid": process.pid,
                "memory": process.memory_info().rss,
                "open files": process.num_fds(),
                "threads": process.num_threads(),
                "state files": len(sizes) - len(records),
                "state bytes": sum(sizes.values()) - record_bytes - sum_bytes,
                "chat records": len(records),
                "chat record bytes": record_bytes,
                "token sums": sum(map(len, sums)),
                "token sum bytes": sum_bytes,
            }
        return None


class _Queue:
    """Reads a workspace's tasks, archived ones too, without the product's help."""

    def __init__(self, workspace):
        self._workspace = workspace
        self._archived = {}
        self._read_to = 0

    def tasks(self):
        live = self._workspace.stored  # First, since a task is archived before it leaves the queue.
        with suppress(FileNotFoundError), (self._workspace.data / "archive.jsonl").open("rb") as f:
            f.seek(self._read_to)
            for line in f:
                if line.endswith(b"\n"):
                    self._read_to += len(line)
                    with suppress(ValueError):  # A kill tore it, and its task stayed in the queue.
                        task = json.loads(line)
                        self._archived[task["id"]] = task
        return list((self._archived | {task["id"]: task for task in live}).values())
