"""A real OpenClaw gateway on loopback, in a throw-away HOME, with the agents main and ops."""

import http.client
import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.support.home import ROOT, free_port, wait_for, write

NEW, OLD = "2026.9.6", "2026.3.24"
PATIENCE = 240
NODE = shutil.which("node")
PRELOAD = Path(__file__).with_name("loopback-only.cjs")
_SLOWLY = ("--timeout", "120000")


def environment(version, home):
    """Return the variables with which every process here runs, ours as well as OpenClaw's."""
    programs = ROOT / ".openclaw-test" / version / "node_modules" / ".bin"
    assert NODE, "Node is not on the PATH"
    assert (programs / "openclaw").exists(), "`make test-openclaw` installs OpenClaw"
    return {
        "HOME": str(home),
        "TMPDIR": str(home),
        "PATH": os.pathsep.join([str(programs), os.path.dirname(NODE), os.defpath]),
        "NODE_OPTIONS": f"--require={json.dumps(str(PRELOAD), ensure_ascii=False)}",
    }


class Gateway:
    """`agents` has entries, by id, that `configure` adds to those two or puts in their place."""

    def __init__(self, version, home, model, agents=None):
        self.version = version
        self.model = model
        self.environment = environment(version, home)
        self._home = home
        self.port = free_port()
        self._process = None
        self._token = os.urandom(16).hex()
        self.agents = agents or {}
        self.configure()

    @property
    def home(self):
        return self._home

    @property
    def config_file(self):
        return self._home / ".openclaw" / "openclaw.json"

    @property
    def is_running(self):
        return self._process is not None

    @property
    def log(self):
        return (self._home / "gateway.log").read_text(errors="replace")

    def configure(self, **agent_defaults):
        provider = {
            "baseUrl": f"http://127.0.0.1:{self.model.server_port}/v1",
            "apiKey": "none",
            "api": "openai-completions",
            "models": [{"id": "m", "name": "m", "contextWindow": 200_000, "maxTokens": 4096}],
        }
        config = {
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": self.port,
                "auth": {"mode": "token", "token": self._token},
                "controlUi": {"enabled": False},
            },
            "update": {"checkOnStart": False},
            "discovery": {"mdns": {"mode": "off"}},
            "browser": {"enabled": False},
            "plugins": {"enabled": False},
            "logging": {"file": str(self._home / "openclaw.log")},
            "models": {"mode": "replace", "providers": {"test": provider}},
            "agents": {"defaults": {"model": {"primary": "test/m"}, **agent_defaults}},
        }
        agents = {"main": {"default": True, "workspace": "~/main"}, "ops": {"workspace": "~/ops"}}
        agents |= self.agents
        if self.version == NEW:
            config["telemetry"] = {"enabled": False}
            config["models"]["catalogRefresh"] = {"enabled": False}
            config["agents"]["entries"] = agents
        else:
            config["agents"]["list"] = [{"id": name} | agent for name, agent in agents.items()]
        write(self.config_file, json.dumps(config))

    def start(self):
        with (self._home / "gateway.log").open("ab") as log:
            self._process = subprocess.Popen(
                ["openclaw", "gateway", "run"],
                env=self.environment,
                cwd=self._home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_for(self._is_ready, timeout=240)

    def kill(self):
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None

    def run(self, *arguments):
        done = subprocess.run(
            ["openclaw", *arguments],
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout or done.stderr  # The older one lists skills on standard error.

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def call(self, method, **params):
        return self.json("gateway", "call", method, "--params", json.dumps(params), *_SLOWLY)

    def _is_ready(self):
        assert self._process.poll() is None, self.log
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=5)
        try:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
        except OSError:
            return False
        finally:
            connection.close()
