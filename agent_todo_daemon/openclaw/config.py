"""Reading `openclaw.json` as OpenClaw does: JSON5, `$include` and `${VARIABLE}`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import pyjson5

from agent_todo_daemon.errors import BadFile
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.openclaw import NEW
from agent_todo_daemon.openclaw.location import Location, read_env_file
from agent_todo_daemon.paths import MIB, is_within, read_user_file

_LARGEST_FILE = 2 * MIB
_DEEPEST_INCLUDE = 10
# These three are ours. Ten files that each include the next many times would never finish.
_MOST_INCLUDES = 10_000
_LARGEST_TOTAL = 16 * MIB
_DEEPEST_VALUE = 64

_INCLUDE = "$include"
_REFERENCE = re.compile(r"\$(\$?)\{([A-Z_][A-Z0-9_]*)\}")


@dataclass
class Config:
    """The merged document. Strings are expanded when read, as most hold nothing that we need."""

    document: dict[str, Any] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    exists: bool = False
    variables_used: set[str] = field(default_factory=set)
    newer_variables: Mapping[str, str] | None = None

    def as_read_by(self, generation: str) -> Config:
        """The newer generation takes variables from more files."""
        if generation != NEW or self.newer_variables is None:
            return self
        return replace(self, variables=self.newer_variables)

    def text(self, value: object) -> str:
        """Return a string with its variables filled in. Any other value counts as unset."""
        if not isinstance(value, str):
            return ""
        return _REFERENCE.sub(self._substitute, value).replace("\0", "").strip()

    def _substitute(self, reference: re.Match[str]) -> str:
        if reference[1]:
            return reference[0][1:]
        self.variables_used.add(reference[2])
        return self.variables.get(reference[2]) or reference[0]


def dig(value: object, *keys: str) -> Any:
    """Follow keys through nested objects, giving None where the shape is not as expected."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def read_config(
    location: Location, before_reading: Callable[[str], None] = lambda _: None
) -> Config:
    """`before_reading` is told of each file that matters, even one that turns out to be bad."""
    before_reading(location.config)
    data = read_user_file(location.config, _LARGEST_FILE)
    document = {} if data is None else _Includes(location, before_reading).load(data)
    files = {}
    for path in dict.fromkeys(location.env_files + location.newer_env_files):
        before_reading(path)
        files[path] = read_env_file(path)

    def variables(paths: tuple[str, ...]) -> dict[str, str]:
        layers = [_inline_variables(document), *(files[path] for path in reversed(paths))]
        return reduce(dict.__or__, layers) | dict(location.variables)

    return Config(
        document,
        variables(location.env_files),
        exists=data is not None,
        newer_variables=variables(location.newer_env_files),
    )


class _Includes:
    """Reads the config, and merges into it the files that `$include` names."""

    def __init__(self, location: Location, before_reading: Callable[[str], None]) -> None:
        self._top = location.config
        self._before_reading = before_reading
        more_roots = location.variables.get("OPENCLAW_INCLUDE_ROOTS", "").split(os.pathsep)
        self._roots = [os.path.dirname(self._top), *map(location.expand, filter(None, more_roots))]
        self._count = 0
        self._bytes = 0

    def load(self, data: bytes) -> dict[str, Any]:
        try:
            document = self._resolve(_parse(data, self._top), [self._top])
        except RecursionError:
            raise _invalid(self._top, Phrase("a value is too large or too deeply nested")) from None
        if not isinstance(document, dict):
            raise _invalid(self._top, Phrase("it is not an object"))
        return document

    def _resolve(self, value: Any, chain: list[str]) -> Any:
        if isinstance(value, list):
            return [self._resolve(item, chain) for item in value]
        if not isinstance(value, dict):
            return value
        own = {key: self._resolve(item, chain) for key, item in value.items() if key != _INCLUDE}
        if _INCLUDE not in value:
            return own
        if isinstance(names := value[_INCLUDE], list):
            included = reduce(_merge, (self._include(name, chain) for name in names), {})
        else:
            included = self._include(names, chain)
        if own and not isinstance(included, dict):
            raise _invalid(chain[-1], Phrase("an $include with keys beside it must be an object"))
        return _merge(included, own) if own else included

    def _include(self, name: object, chain: list[str]) -> Any:
        if not isinstance(name, str) or "\0" in name or not name.isprintable():
            raise _invalid(chain[-1], Phrase("$include takes a path or a list of paths"))
        path = os.path.normpath(os.path.join(os.path.dirname(chain[-1]), name))
        if problem := self._objection_to(path, chain):
            raise _invalid(chain[-1], problem)
        self._before_reading(path)
        data = read_user_file(path, _LARGEST_FILE)
        if data is None:
            raise _invalid(chain[-1], Phrase("it includes {name}, which is missing", name=path))
        self._count += 1
        self._bytes += len(data)
        return self._resolve(_parse(data, path), [*chain, path])

    def _objection_to(self, path: str, chain: list[str]) -> Phrase | None:
        for form in (os.path.normpath, os.path.realpath):
            if not any(is_within(form(path), form(root)) for root in self._roots):
                return Phrase("it includes {name}, outside the config's folder", name=path)
        if path in chain:
            return Phrase("it includes {name}, which leads back to it", name=path)
        if len(chain) > _DEEPEST_INCLUDE:
            return Phrase("includes go more than 10 levels deep")
        if self._count >= _MOST_INCLUDES or self._bytes > _LARGEST_TOTAL:
            return Phrase("includes add up to more than 10,000 files or 16 MiB")
        return None


def _merge(first: Any, second: Any) -> Any:
    if isinstance(first, list) and isinstance(second, list):
        return first + second
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: _merge(first.get(key), value) for key, value in second.items()}
    return second


def _parse(data: bytes, path: str) -> Any:
    text = data.decode("utf-8-sig", errors="replace")  # Node, too, replaces what is not UTF-8.
    try:
        return pyjson5.decode(text, maxdepth=_DEEPEST_VALUE)
    except pyjson5.Json5NestingTooDeep:
        problem = Phrase("a value is too large or too deeply nested")
    except pyjson5.Json5EOF:
        problem = Phrase("the file is cut short") if text.strip() else Phrase("the file is empty")
    except (pyjson5.Json5Exception, ValueError) as error:
        # The library's own words quote the text, which may be a secret.
        offset = re.search(r" near (\d+)", str(getattr(error, "message", error)))
        before = text[: max(int(offset[1]) - 1, 0) if offset else 0]
        column = len(before.rpartition("\n")[2]) + 1
        problem = Phrase(
            "line {line}: {problem}",
            line=before.count("\n") + 1,
            problem=Phrase("the text is not UTF-8")
            if "\0" in text
            else Phrase("this is not JSON5 (column {column})", column=column),
        )
    raise _invalid(path, problem)


def _invalid(path: str, problem: Phrase) -> BadFile:
    return BadFile(
        "{path} cannot be read: {problem}.",
        "Mend it; `openclaw doctor` may help.",
        path=path,
        problem=problem,
    )


def _inline_variables(document: dict[str, Any]) -> dict[str, str]:
    sections = [dig(document, "env", "vars"), dig(document, "env")]
    return {
        name: value
        for section in sections
        if isinstance(section, dict)
        for name, value in section.items()
        if isinstance(value, str) and value.strip() and not _REFERENCE.search(value)
    }
