"""A NATS server on loopback, and machines that each have a HOME of their own."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from unittest import mock

import nats

from tests.support.daemon import QUICK_RETRIES
from tests.support.home import Home, Workspace, free_port, todo, wait_for
from tests.support.programs import require_program

NATS = shutil.which("nats-server", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))


class Broker:
    def __init__(self, folder, *arguments, env=None):
        require_program(NATS, "nats-server")
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.port = free_port()
        self.url = f"nats://127.0.0.1:{self.port}"
        self._arguments = arguments or ["--jetstream", "--store_dir", "."]
        self._env = env or {}

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [NATS, *self._arguments, "--addr", "127.0.0.1", "--port", str(self.port)],
                cwd=self.folder,
                env=self._env,
                stderr=log,
            )
        wait_for(self._is_listening)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def publish(self, subject, data):
        self.ask(lambda jetstream: jetstream.publish(subject, data))

    def messages_held(self):
        return self.ask(lambda jetstream: jetstream.stream_info("agent-todo")).state.messages

    def ask(self, question):
        async def connect_and_ask():
            async with await nats.connect(self.url) as client:
                return await question(client.jetstream())

        return asyncio.run(connect_and_ask())

    def _is_listening(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Machine(Home):
    """`machine[agent_id]` is a workspace whose commands run in this machine's HOME."""

    def __init__(self, folder, name, url, agents, **relay):
        super().__init__(folder / name)
        self.name = name
        self.agents(*agents)
        self.settings(json.dumps({"relay": {"url": url, "host": name} | relay}))

    def __getitem__(self, agent_id):
        return _WorkspaceOn(self, agent_id)

    @contextmanager
    def entered(self):
        with mock.patch.dict(os.environ, HOME=str(self.path)):
            yield

    def todo(self, *arguments, **options):
        with self.entered():
            return todo(*arguments, **options)

    def start(self, *first, connected=True):
        first = [QUICK_RETRIES, *first]
        self.running = self.daemon(first=first, env={"HOME": str(self.path)})
        if connected:
            self.running.wait_for_log("relay: connected")
        return self.running


class _WorkspaceOn(Workspace):
    def __init__(self, machine, agent_id):
        super().__init__(machine.path / agent_id)
        self._machine = machine

    def __call__(self, *arguments, status=0):
        return self._machine.todo("--workspace", self.path, *arguments, status=status)

    def dispatch(self, address, title="Review", *flags):
        return self("dispatch", title, "--to-agent", address, *flags, "--json").json["id"]


def taken(sender, address):
    """Dispatch a task, and wait until the other machine has answered."""
    task = sender.dispatch(address)
    wait_for(lambda: sender.show(task)["delegated_status"])
    return task
