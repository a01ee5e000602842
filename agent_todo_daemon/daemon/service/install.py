"""Installing the daemon as a user service, from the files in `systemd/`."""

from __future__ import annotations

import os
import plistlib
import re
import shlex
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from xml.parsers.expat import ExpatError

from agent_todo_daemon.agents.registry import Origin
from agent_todo_daemon.errors import storage_error
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.openclaw import LOCATION_VARIABLES
from agent_todo_daemon.paths import (
    config_home,
    default_settings,
    make_folder,
    own_program,
)

_NAME = "agent-todo-daemon"
# A fixed list, since OpenClaw marks an agent's shell with variables that must not reach the daemon.
_CARRIED = (
    "PATH",
    "TZ",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "OPENCLAW_ALLOW_INSECURE_PRIVATE_WS",
    "OPENCLAW_GATEWAY_PORT",
    "OPENCLAW_GATEWAY_URL",
    *LOCATION_VARIABLES,
)
_SECRET = r"OPENCLAW_\w*(TOKEN|PASSWORD|SECRET|KEY)\w*"
_TIME_LIMIT = 120
_UNLOADING_SECONDS = 30.0  # launchd gives a job 20 seconds to end.
_RETRY_SECONDS = 0.5
_STILL_UNLOADING = (5, 37)  # launchctl's "Input/output error" and "Operation already in progress".


@dataclass
class Step:
    """A command for the service manager, and what it said if it failed."""

    arguments: list[str]
    failure: str = ""
    status: int | None = None

    def run(self) -> bool:
        self.status = None
        try:
            done = subprocess.run(
                self.arguments,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_TIME_LIMIT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            self.failure = str(error)
            return False
        self.failure, self.status = done.stderr.strip(), done.returncode
        return done.returncode == 0


class Service(ABC):
    """The daemon as a service of this system.

    `install` and `uninstall` return the steps that are left for the user to run.
    """

    path: str
    advice: Phrase

    @abstractmethod
    def _fill_in(self, arguments: list[str], variables: dict[str, str]) -> str: ...

    @abstractmethod
    def _arguments_in(self, data: bytes) -> list[str]: ...

    @abstractmethod
    def _start(self) -> list[Step]: ...

    @abstractmethod
    def _stop(self) -> list[Step]: ...

    def installed_settings(self) -> str:
        """Return the settings file that the installed service names, if that still exists."""
        with suppress(OSError, ValueError, LookupError, ExpatError), open(self.path, "rb") as file:
            words = self._arguments_in(file.read())
            joined = [word.partition("=")[2] for word in words if word.startswith("--config=")]
            path = joined[0] if joined else words[words.index("--config") + 1]
            return path if os.path.isabs(path) and os.path.exists(path) else ""
        return ""

    def render(self, origin: Origin) -> str:
        arguments = own_program(_NAME, "agent_todo_daemon.cli.daemon")
        if origin.settings != default_settings():
            arguments += ["--config", origin.settings]
        carried = {name: os.environ[name] for name in _CARRIED if os.environ.get(name)}
        variables = carried | {name: value for name, value in origin.variables.items() if value}
        secrets = withheld_variables()
        return self._fill_in(arguments, {n: v for n, v in variables.items() if n not in secrets})

    def install(self, text: str) -> list[Step]:
        make_folder(os.path.dirname(self.path))
        try:
            with open(self.path, "w", encoding="utf-8", errors="surrogateescape") as file:
                file.write(text)
        except OSError as error:
            raise storage_error(self.path, error) from error
        return self._start()

    def uninstall(self) -> tuple[bool, list[Step]]:
        """Also tell whether there was a service."""
        if not os.path.lexists(self.path):
            return False, []
        steps_left = self._stop()
        try:
            os.unlink(self.path)
        except OSError as error:
            raise storage_error(self.path, error) from error
        return True, steps_left


class Systemd(Service):
    """A user unit of systemd."""

    def __init__(self) -> None:
        self._unit = f"{_NAME}.service"
        self.path = os.path.join(config_home(), "systemd", "user", self._unit)
        self.advice = Phrase(
            "Its log: `journalctl --user -u {name}`. To keep it running after you log out: "
            "`loginctl enable-linger`.",
            name=_NAME,
        )

    def _fill_in(self, arguments: list[str], variables: dict[str, str]) -> str:
        # systemd expands $NAME in a command's arguments, but not in its program or in Environment.
        words = [arguments[0], *(word.replace("$", "$$") for word in arguments[1:])]
        replacements = {
            "ExecStart": f"ExecStart={' '.join(map(_quoted, words))}",
            "Environment": "\n".join(
                f"Environment={_quoted(f'{name}={value}')}"
                for name, value in sorted(variables.items())
            ),
        }
        lines = _template(self._unit).decode().splitlines()
        return "".join(f"{replacements.get(line.partition('=')[0], line)}\n" for line in lines)

    def _arguments_in(self, data: bytes) -> list[str]:
        line = re.findall(r"^ExecStart=(.*)", os.fsdecode(data), re.MULTILINE)[-1]
        meanings = {"%%": "%", "$$": "$", "%h": os.path.expanduser("~")}
        return [
            re.sub(r"%%|\$\$|%h", lambda found: meanings[found[0]], word)
            for word in shlex.split(line)
        ]

    def _start(self) -> list[Step]:
        return self._run(["daemon-reload"], ["enable", self._unit], ["restart", self._unit])

    def _stop(self) -> list[Step]:
        return self._run(["disable", "--now", self._unit])

    def _run(self, *commands: list[str]) -> list[Step]:
        return _run_in_turn([Step(["systemctl", "--user", *command]) for command in commands])


class Launchd(Service):
    """A launch agent of macOS."""

    def __init__(self) -> None:
        self._domain = f"gui/{os.getuid()}"
        self._log = os.path.expanduser(f"~/Library/Logs/{_NAME}.log")
        self.path = os.path.expanduser(f"~/Library/LaunchAgents/{_NAME}.plist")
        self.advice = Phrase("Its log is {path}.", path=self._log)

    def _fill_in(self, arguments: list[str], variables: dict[str, str]) -> str:
        job = plistlib.loads(_template(f"{_NAME}.plist")) | {
            "ProgramArguments": arguments,
            "EnvironmentVariables": variables,
            "StandardOutPath": self._log,
            "StandardErrorPath": self._log,
        }
        return plistlib.dumps(job).decode()

    def _arguments_in(self, data: bytes) -> list[str]:
        return list(map(str, plistlib.loads(data)["ProgramArguments"]))

    def _start(self) -> list[Step]:
        make_folder(os.path.dirname(self._log))
        was_loaded = not self._stop()  # A job that is loaded already would make `bootstrap` fail.
        enable = Step(["launchctl", "enable", f"{self._domain}/{_NAME}"])
        bootstrap = Step(["launchctl", "bootstrap", self._domain, self.path])
        steps_left = _run_in_turn([enable, bootstrap])
        # `bootout` returns before the old job has gone.
        give_up = time.monotonic() + _UNLOADING_SECONDS
        while steps_left == [bootstrap] and time.monotonic() < give_up:
            if not was_loaded and bootstrap.status not in _STILL_UNLOADING:
                break
            time.sleep(_RETRY_SECONDS)
            steps_left = _run_in_turn(steps_left)
        return steps_left

    def _stop(self) -> list[Step]:
        return _run_in_turn([Step(["launchctl", "bootout", f"{self._domain}/{_NAME}"])])


def service_for_this_system() -> Service:
    return Launchd() if sys.platform == "darwin" else Systemd()


def withheld_variables() -> list[str]:
    """Name the variables that stay out of the service file, which others may be able to read."""
    names = [name for name in os.environ if re.fullmatch(_SECRET, name)]
    has_login = re.search("[@?#]", os.environ.get("OPENCLAW_GATEWAY_URL", ""))
    return sorted([*names, "OPENCLAW_GATEWAY_URL"] if has_login else names)


def _run_in_turn(steps: list[Step]) -> list[Step]:
    while steps and steps[0].run():
        steps = steps[1:]
    return steps


def _template(name: str) -> bytes:
    """A wheel has the files beside this module. A checkout has them at its top."""
    here = os.path.dirname(__file__)
    places = [os.path.join(folder, "systemd", name) for folder in (here, f"{here}/../../..")]
    with open(next(filter(os.path.exists, places)), "rb") as file:
        return file.read()


def _quoted(word: str) -> str:
    """Quote as systemd.syntax(7) describes."""
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%"} | {chr(n): f"\\x{n:02x}" for n in range(32)}
    return f'"{word.translate(str.maketrans(escapes))}"'
