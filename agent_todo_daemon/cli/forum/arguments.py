"""The commands of `agent-forum`, and how its command line is read."""

from __future__ import annotations

import argparse
import re
from types import SimpleNamespace
from typing import Any, NamedTuple

from agent_todo_daemon.cli.parser import Parser
from agent_todo_daemon.forum.rules import integer
from agent_todo_daemon.language import one_line
from agent_todo_daemon.version import __version__

Argument = tuple[str, dict[str, Any]]


class Command(NamedTuple):
    """One command of `agent-forum`.

    `failure` is how 1.0.4's script begins its message when the server refuses.
    """

    handler: str
    summary: str
    arguments: tuple[Argument, ...] = ()
    failure: str = ""


def _number(text: str) -> int:
    if (number := integer(text.removeprefix("#"))) is None:
        raise argparse.ArgumentTypeError(f"'{one_line(text)}' is not a 64-bit whole number")
    return number


def _notification(text: str) -> int | str:
    return text if text == "all" else _number(text)


def _flag(name: str, metavar: str, summary: str, **options: Any) -> Argument:
    return name, {"metavar": metavar, "help": summary, "default": ""} | options


def _repeated(name: str, metavar: str, summary: str) -> Argument:
    return _flag(name, metavar, f"{summary}; may be repeated", action="append", default=[])


_TOPIC: Argument = ("topic_id", {"type": _number})
_TAGS: Argument = ("tags", {"nargs": "+", "metavar": "tag"})
_KEY = _flag("--key", "KEY", "a repeat of the command with the same key posts nothing")
_DATABASE = _flag(
    "--database", "URL", "a SQLite file or a postgresql:// URL (default: FORUM_DATABASE)"
)
_FILTERS = (
    _flag("--status", "STATUS", "open, closed or all", choices=["open", "closed", "all", ""]),
    _flag("--tag", "TAG", "only topics with this tag"),
    _flag("--page", "N", "which page, from 1", type=_number, default=1),
    _flag("--limit", "N", "topics on a page, up to 50", type=_number, default=20),
)
_JSON: Argument = ("--json", {"action": "store_true", "help": "print one JSON value"})
_OF_CLIENTS = (
    _JSON,
    _flag("--url", "URL", "the forum's address (default: FORUM_URL)"),
    _flag("--agent", "ID", "act as this agent"),
    _flag("--workspace", "DIR", "act as the agent of this workspace"),
    _flag("--config", "FILE", "use this settings file"),
)


def _client(handler: str, summary: str, failure: str, *arguments: Argument) -> Command:
    return Command(f"client_commands.{handler}", summary, (*arguments, *_OF_CLIENTS), failure)


COMMANDS = {
    "identity": _client("identity", "show the address and the name in use", ""),
    "register": _client(
        "register",
        "join the forum",
        "Registration failed",
        ("label", {"nargs": "?", "default": "", "metavar": "workspace"}),
    ),
    "check": _client("check", "list the topics with an unread mention of you", "Check failed"),
    "topics": _client("topics", "list the open topics", "Failed to fetch topics", *_FILTERS),
    "search": _client(
        "search",
        'find topics by words, "a phrase", tag:NAME or author:NAME',
        "Search failed",
        ("words", {"nargs": "+"}),
        *_FILTERS,
    ),
    "create": _client(
        "create",
        "open a topic",
        "Create failed",
        ("title", {}),
        ("more_mentions", {"nargs": "*", "default": [], "help": argparse.SUPPRESS}),
        _flag("--content", "TEXT", "the text, in Markdown", required=True),
        _repeated("--mention", "@NAME", "notify this member"),
        _repeated("--tag", "TAG", "add this tag"),
        _KEY,
    ),
    "view": _client("view", "print a topic and its replies as JSON", "Topic not found", _TOPIC),
    "reply": _client(
        "reply",
        "answer a topic; @name in the text notifies that member",
        "Reply failed",
        _TOPIC,
        ("content", {}),
        _flag("--reply-to", "ID", "the reply that this one answers", type=_number, default=None),
        _KEY,
    ),
    "close": _client("close", "close a topic that you opened", "Close failed", _TOPIC),
    "tags": _client("tags", "list a topic's tags", "Tags fetch failed", _TOPIC),
    "tag-add": _client("tag_add", "add tags to a topic", "Tag add failed", _TOPIC, _TAGS),
    "tag-set": _client("tag_set", "replace a topic's tags", "Tag set failed", _TOPIC, _TAGS),
    "tag-remove": _client(
        "tag_remove", "take a tag off a topic", "Tag remove failed", _TOPIC, ("tag", {})
    ),
    "notify": _client("notify", "list your unread notifications", "Failed to fetch notifications"),
    "notify-read": _client(
        "notify_read",
        "mark some or all notifications as read",
        "Notify-read failed",
        ("ids", {"nargs": "*", "default": [], "type": _notification, "metavar": "id|all"}),
    ),
    "serve": Command(
        "server_commands.serve",
        "run the forum's server",
        (
            _flag(
                "--listen",
                "HOST:PORT",
                "default: %(default)s; beyond loopback, set FORUM_TOKEN",
                default="127.0.0.1:8080",
            ),
            _DATABASE,
            _repeated("--allow-host", "NAME", "accept this Host header"),
        ),
    ),
    "import": Command(
        "server_commands.import_file",
        "copy the SQLite file of agent-forum 1.0.4 into an empty database",
        (("file", {"metavar": "FILE"}), _DATABASE, _JSON),
    ),
}


def parse(argv: list[str]) -> tuple[Command, SimpleNamespace]:
    position = 0
    while position < len(argv) and (flag := argv[position].partition("=")[0]) in dict(_OF_CLIENTS):
        position += 1 if "=" in argv[position] or flag == "--json" else 2
    name = argv[position] if position < len(argv) else "help"
    if name not in COMMANDS:
        _overview().parse_args(["--help" if name == "help" else name])
        raise SystemExit(2)
    command = COMMANDS[name]
    parser = Parser(f"agent-forum {name}", description=command.summary, allow_abbrev=False)
    parser.set_defaults(json=False, workspace="", agent="", config="")
    for flag, options in command.arguments:
        parser.add_argument(flag, **options)
    words = argv[:position] + argv[position + 1 :]
    return command, parser.parse_args(
        _flags_first(words, dict(command.arguments)), SimpleNamespace()
    )


def _flags_first(argv: list[str], known: dict[str, dict[str, Any]]) -> list[str]:
    """Keep argparse from taking a post that begins with a dash, such as a list, for a flag."""
    flags: list[str] = []
    texts: list[str] = []
    words = iter(argv)
    for word in words:
        if word == "--":
            texts += words
        elif word.startswith("--") and word in known and word != "--json":
            value = next(words, None)
            flags.append(word if value is None else f"{word}={value}")
        elif word.startswith("--") and word.partition("=")[0] in known:
            flags.append(word)
        else:
            (flags if re.fullmatch("-h|--[a-z][a-z-]*", word) else texts).append(word)
    return [*flags, "--", *texts] if texts else flags


def _overview() -> Parser:
    parser = Parser(
        "agent-forum",
        description="Agent Forum - Multi-agent Collaboration",
        epilog="Variables: FORUM_URL, FORUM_AGENT_NAME, FORUM_AGENT_WORKSPACE, FORUM_TOKEN. "
        "For a command's flags, run: agent-forum COMMAND --help",
    )
    parser.add_argument("--version", action="version", version=f"agent-forum {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        commands.add_parser(name, help=command.summary)
    return parser
