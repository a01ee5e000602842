"""Reading YAML against a schema, with errors that name the file, the line and the key.

The schema, not YAML, decides each value's type: `safe_load` would read 22:30 as the number 1350
and keep the last of two equal keys without a word. No error quotes text that may be a secret.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import yaml

from agent_todo_daemon.errors import AgentTodoError, BadFile, Refused
from agent_todo_daemon.language import Phrase

Rule: TypeAlias = "Schema | AnyKey | EvenIfNull | Callable[[Any], object]"
Schema: TypeAlias = dict[str, Rule]

_NULLS = ("", "~", "null")
_STANDARD_TAGS = "tag:yaml.org,2002:"


@dataclass(frozen=True)
class AnyKey:
    """A mapping whose keys the user chooses. `name` checks each of them."""

    each: Rule
    name: Callable[[str], str] = str


@dataclass(frozen=True)
class EvenIfNull:
    """A key that counts though it has no value: `check` then gets "". Other such keys do not."""

    check: Callable[[Any], object]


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
    """Walks one file's YAML nodes beside the schema, and checks each value."""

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
                self._value(key_node, schema.name, where)
                found[name] = self._value(value_node, schema.each, key)
            elif (rule := schema.get(name.lower())) is None:
                # A slip such as {token:abc} or {token: ab,c} turns a secret into a key.
                is_key = re.fullmatch("[A-Za-z_-]{1,30}", name) and not _is_null(value_node)
                shown = key if is_key else f"{where}.***".lstrip(".")
                raise self._at(key_node, shown, self._unknown(name, schema))
            elif isinstance(rule, EvenIfNull) or not _is_null(value_node):
                found[name.lower()] = self._value(value_node, rule, key)
        return merged | found

    def _value(self, node: yaml.Node, rule: Rule, key: str) -> object:
        if isinstance(rule, dict | AnyKey):
            return self.mapping(node, rule, key)
        check = rule.check if isinstance(rule, EvenIfNull) else rule
        try:
            if isinstance(node, yaml.SequenceNode):
                return check([_scalar(item) for item in node.value])
            if _runs_on(node):
                raise Refused(
                    "The value runs on into the next line.",
                    "Check the indentation and the quotes there.",
                )
            return check("" if rule is not check and _is_null(node) else _scalar(node))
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


def _is_plain(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def _is_null(node: yaml.Node) -> bool:
    return _is_plain(node) and node.tag.startswith(_STANDARD_TAGS) and node.value.lower() in _NULLS


def _runs_on(node: yaml.Node) -> bool:
    """Tell whether YAML has joined the next line to a value, as it does with `token:abc`."""
    is_long = _is_plain(node) and node.start_mark.line != node.end_mark.line
    return is_long and bool(re.search(r"\s\S*[:=：]", node.value))


def _scalar(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise Refused("This must be a single value.", "Put it in quotes.")
    if not node.tag.startswith(_STANDARD_TAGS):
        raise Refused("YAML takes a word that starts with ! for a tag.", "Put it in quotes.")
    if "\0" in node.value:
        raise Refused("It holds a null character.", "Use single quotes around backslashes.")
    return str(node.value)


def _all_keys(schema: Schema, where: str = "") -> Iterator[str]:
    for name, rule in schema.items():
        yield f"{where}{name}"
        if isinstance(rule, AnyKey) and isinstance(rule.each, dict):
            yield from _all_keys(rule.each, f"{where}{name}.ID.")
        elif isinstance(rule, dict):
            yield from _all_keys(rule, f"{where}{name}.")


def _syntax_error(error: yaml.MarkedYAMLError, path: str) -> BadFile:
    """PyYAML's own words quote the text, so they only choose the remedy."""
    detail = " ".join(filter(None, [error.context, error.problem]))
    mark = error.context_mark if "quoted scalar" in detail else error.problem_mark
    lines = mark.buffer.split("\n") if mark and mark.buffer else []
    # PyYAML often notices a mistake only on the line after it.
    nearby = "".join(lines[max(mark.line - 1, 0) : mark.line + 1]) if mark else ""
    if "```" in nearby:
        remedy = Phrase("Remove the lines of three backticks.")
    elif re.search("[\u00a0\u3000]", nearby):
        remedy = Phrase("Replace the no-break or full-width spaces there with plain ones.")
    elif "alias" in detail or "'@'" in detail:
        remedy = Phrase('Quote a value that starts with * or @, as in schedule: "*/5 * * * *".')
    elif "'\\t'" in detail:
        remedy = Phrase("Use spaces, not tabs.")
    elif "flow" in detail and "got '{'" in detail:
        remedy = Phrase('Between brackets or braces, quote a variable: "{form}".', form="${NAME}")
    elif "escape" in detail:
        remedy = Phrase("Use single quotes around backslashes.")
    else:
        remedy = Phrase("Check the indentation and the quotes there.")
    return BadFile(
        "{path}, line {line}: this is not YAML (column {column}).",
        "{remedy}",
        path=path,
        line=mark.line + 1 if mark else 1,
        column=mark.column + 1 if mark else 1,
        remedy=remedy,
    )
