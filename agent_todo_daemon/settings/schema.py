"""Reading YAML against a schema, with errors that name the file, the line and the key.

The schema, not YAML, decides each value's type: `safe_load` would read 22:30 as the number 1350
and keep the last of two equal keys without a word.
"""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import yaml

from agent_todo_daemon.errors import AgentTodoError, BadFile, Refused
from agent_todo_daemon.language import Phrase

Schema: TypeAlias = dict[str, "Schema | AnyKey | Callable[[Any], object]"]

_NULLS = ("", "~", "null")


@dataclass(frozen=True)
class AnyKey:
    """A mapping whose keys the user chooses."""

    each: Schema


def read_yaml(data: bytes, schema: Schema, path: str) -> dict[str, Any]:
    try:
        root = yaml.compose(data, Loader=yaml.BaseLoader)
        return _Reader(path, schema).mapping(root, schema, "") if root else {}
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, path) from None
    except yaml.YAMLError:
        raise BadFile("{path} is not UTF-8 text.", "Save it as UTF-8.", path=path) from None
    except RecursionError:
        raise BadFile("{path} is nested too deeply.", "Simplify it.", path=path) from None


@dataclass(frozen=True)
class _Reader:
    path: str
    root_schema: Schema

    def mapping(self, node: yaml.Node, schema: Schema | AnyKey, where: str) -> dict[str, Any]:
        if _is_null(node):
            return {}
        if not isinstance(node, yaml.MappingNode):
            problem = Refused(
                "This must hold settings of the form `key: value`.",
                "Put a plain colon and a space after each key, and indent it under its section.",
            )
            raise self._at(node, where, problem)
        merged: dict[str, Any] = {}
        found: dict[str, Any] = {}
        seen = set()
        for key_node, value_node in node.value:
            name = str(key_node.value) if isinstance(key_node, yaml.ScalarNode) else "?"
            key = f"{where}.{name}".lstrip(".")
            if name.casefold() in seen:
                raise self._at(key_node, key, Refused("It is given twice.", "Keep only one."))
            seen.add(name.casefold())
            if name == "<<":
                merged = self.mapping(value_node, schema, where)
            elif isinstance(schema, AnyKey):
                found[name] = self.mapping(value_node, schema.each, key)
            elif name.lower() not in schema:
                raise self._at(key_node, key, self._unknown(name, schema))
            elif not _is_null(value_node):
                found[name.lower()] = self._value(value_node, schema[name.lower()], key)
        return merged | found

    def _value(
        self, node: yaml.Node, rule: Schema | AnyKey | Callable[[Any], object], key: str
    ) -> object:
        if isinstance(rule, dict | AnyKey):
            return self.mapping(node, rule, key)
        try:
            if isinstance(node, yaml.SequenceNode):
                return rule([_scalar(item) for item in node.value])
            return rule(_scalar(node))
        except Refused as problem:
            raise self._at(node, key, problem) from None

    def _unknown(self, name: str, schema: Schema) -> Refused:
        if homes := [key for key in _all_keys(self.root_schema) if key.split(".")[-1] == name]:
            return Refused("It does not belong here.", "Did you mean {key}?", key=homes[0])
        if nearest := difflib.get_close_matches(name.lower(), schema, n=1, cutoff=0.5):
            return Refused("There is no such key.", "Did you mean {key}?", key=nearest[0])
        return Refused("There is no such key.", "The keys here are {keys}.", keys=", ".join(schema))

    def _at(self, node: yaml.Node, key: str, problem: AgentTodoError) -> BadFile:
        return BadFile(
            "{path}, line {line}, {key}: {cause}",
            "{remedy}",
            path=self.path,
            line=node.start_mark.line + 1,
            key=key or Phrase("top level"),
            cause=problem.cause,
            remedy=problem.remedy,
        )


def _is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value.lower() in _NULLS


def _scalar(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise Refused("This must be a single value.", "Put it in quotes.")
    if "\0" in node.value:
        raise Refused("It holds a null character.", "Use single quotes around backslashes.")
    return str(node.value)


def _all_keys(schema: Schema, where: str = "") -> Iterator[str]:
    for name, rule in schema.items():
        yield f"{where}{name}"
        if isinstance(rule, AnyKey):
            yield from _all_keys(rule.each, f"{where}{name}.ID.")
        elif isinstance(rule, dict):
            yield from _all_keys(rule, f"{where}{name}.")


def _syntax_error(error: yaml.MarkedYAMLError, path: str) -> BadFile:
    detail = " ".join(filter(None, [error.context, error.problem]))
    if "alias" in detail or "'@'" in detail:
        remedy = Phrase('Quote a value that starts with * or @, as in schedule: "*/5 * * * *".')
    elif "'\\t'" in detail:
        remedy = Phrase("Use spaces, not tabs.")
    else:
        remedy = Phrase("Check the indentation and the quotes there.")
    return BadFile(
        "{path}, line {line}: this is not YAML ({detail}).",
        "{remedy}",
        path=path,
        line=error.problem_mark.line + 1 if error.problem_mark else 1,
        detail=detail,
        remedy=remedy,
    )
