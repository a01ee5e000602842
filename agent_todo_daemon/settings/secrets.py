"""Secrets in the settings: `${NAME}` comes from the environment, or from a private file."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from agent_todo_daemon.errors import AgentTodoError, BadFile, Refused, storage_error
from agent_todo_daemon.paths import MIB, read_user_file
from agent_todo_daemon.settings import values

_REFERENCE = re.compile(r"\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)\})?")
_SHELL_FORM = re.compile(r"\$[A-Z_][A-Z0-9_]*|\$\(.*\)")


def secrets_file(settings_path: str) -> str:
    return os.path.join(os.path.dirname(settings_path), "secrets.env")


@dataclass(frozen=True)
class Secret:
    """A value as typed, and the check that it must pass once its variables are filled in."""

    typed: str = field(repr=False)
    check: Callable[[str], str] = values.text

    def __post_init__(self) -> None:
        references = list(_REFERENCE.finditer(self.typed))
        if _SHELL_FORM.fullmatch(self.typed) or any(found[0] == "${" for found in references):
            raise Refused(
                "This looks like a variable, but is not written as one.",
                "Write {form}. A secret that really looks like this can be kept in a variable.",
                form="${NAME}",
            )
        if not any(found[1] for found in references):
            self.check(self.typed)


def one(check: Callable[[str], str] = values.text) -> Callable[[values.Typed], Secret]:
    return lambda typed: Secret(values.text(typed), check)


def broker_urls(typed: values.Typed) -> list[Secret]:
    return [Secret(url, values.url("nats", "tls")) for url in values.texts(typed or "")]


def alert_targets(typed: values.Typed) -> list[Secret]:
    entries = [typed] if isinstance(typed, str) else typed
    return [
        Secret(entry.strip(), values.alert_target(number))
        for number, entry in enumerate(entries, start=1)
    ]


class Variables:
    """Fills in the secrets of one settings file. `faults` says, by key, which it could not."""

    def __init__(
        self, path: str, environment: Mapping[str, str], before_reading: Callable[[str], None]
    ) -> None:
        self._path = path
        self._file = secrets_file(path)
        self._environment = environment
        self._before_reading = before_reading
        self.faults: dict[str, AgentTodoError] = {}

    def fill(self, key: str, secret: Secret) -> str:
        """Return "" only after noting a fault."""
        try:
            return secret.check(_REFERENCE.sub(self._value, secret.typed))
        except AgentTodoError as problem:
            fault = BadFile(
                "{path}, {key}: {cause}",
                "{remedy}",
                path=self._path,
                key=key,
                cause=problem.cause,
                remedy=problem.remedy,
            )
            self.faults.setdefault(key, fault)
            return ""

    def _value(self, reference: re.Match[str]) -> str:
        if not (name := reference[1]):
            return "${"
        if value := self._environment.get(name, "").strip() or self._stored.get(name):
            return value
        raise Refused(
            "The variable {name} is not set, or is empty.",
            "Set it in the environment, or add a line {name}=... to {file}.",
            name=name,
            file=self._file,
        )

    @cached_property
    def _stored(self) -> dict[str, str]:
        self._before_reading(self._file)
        if not (data := read_user_file(self._file, MIB)):
            return {}
        try:
            text, mode = data.decode("utf-8-sig"), os.stat(self._file).st_mode
        except UnicodeDecodeError:
            raise BadFile(
                "{path} is not UTF-8 text.", "Save it as UTF-8.", path=self._file
            ) from None
        except OSError as error:
            raise storage_error(self._file, error) from error
        if mode & 0o006:
            raise BadFile(
                "{path} is open to every user of this machine.",
                "Make it private with `chmod 600`.",
                path=self._file,
            )
        from dotenv.parser import parse_stream  # `dotenv_values` would expand $ in a secret.

        lines = parse_stream(io.StringIO(text))
        return {line.key: line.value.strip() for line in lines if line.key and line.value}
