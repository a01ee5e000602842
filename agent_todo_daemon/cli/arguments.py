"""The commands of `agent-todo` and their flags."""

from __future__ import annotations

import argparse

from agent_todo_daemon import __version__
from agent_todo_daemon.core.task import PRIORITIES, STATUSES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Argument = tuple[str, dict[str, Any]]


class Command:
    """`handler` is "module.function" in this package, and is imported only when it is run."""

    def __init__(self, handler: str, summary: str, *arguments: Argument) -> None:
        self.handler = handler
        self.summary = summary
        self.arguments = arguments


def _text(name: str, metavar: str, help: str, **options: Any) -> Argument:
    return name, {"metavar": metavar, "help": help, "default": ""} | options


def _switch(name: str, help: str) -> Argument:
    return name, {"action": "store_true", "help": help}


def _choice(name: str, choices: tuple[str, ...], help: str, **options: Any) -> Argument:
    return name, {"choices": choices, "type": str.lower, "help": help} | options


def _comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.replace("，", ",").split(",") if item.strip()]


_ID = _text("id", "ID", "a task's id, or at least its first four characters")
_TITLE = _text("title", "TITLE", "what is to be done; put -- before one that starts with -")
_REASON = _text("--reason", "TEXT", "why")
TASK_DETAILS = (
    _text("--task-type", "TYPE", "any word (default: general)", default="general"),
    _text("--deadline", "WHEN", "such as tomorrow 9am, Friday, 2h, 2027-01-20 or 明天"),
    _text("--source", "SOURCE", "where it came from, such as forum:#19 or chat:direct"),
    _text("--next-action", "TEXT", "the first thing to do (default: the title)"),
    _text("--success-criteria", "TEXT", "how to tell that it is done"),
    _text("--tags", "A,B", "labels", type=_comma_list),
    _text("--parent-id", "ID", "the plan that this is a step of"),
    _text("--depends-on", "ID,ID", "tasks that must be done first", type=_comma_list),
    _choice("--priority", PRIORITIES, "default: normal", default="normal"),
)
_EVERYWHERE = (
    _text("--workspace", "DIR", "use the queue in this folder"),
    _text("--agent", "ID", "use this agent's queue"),
    _text("--config", "FILE", "use this settings file"),
    _switch("--json", "print one JSON value and nothing else"),
)

COMMANDS = {
    "add": Command("work.add", "queue a task", _TITLE, *TASK_DETAILS),
    "plan": Command(
        "work.plan",
        "queue a task with steps that run in order",
        _TITLE,
        _text("--steps", "'A; B'", "the steps, separated by semicolons", required=True),
        *TASK_DETAILS,
    ),
    "dispatch": Command(
        "work.dispatch",
        "queue a task for another agent",
        _TITLE,
        _text("--to-agent", "ID", "who is to do it", required=True),
        *TASK_DETAILS,
    ),
    "start": Command(
        "work.start",
        "begin a task and print its brief",
        _text("id", "ID", "default: the current or next task", nargs="?", default=None),
    ),
    "run-pending": Command(
        "work.run_pending",
        "print the brief of the current or next task",
        _switch("--claim", "also mark it running"),
    ),
    "done": Command(
        "work.done", "finish a task (alias: complete)", _ID, _text("--note", "TEXT", "the result")
    ),
    "block": Command("work.block", "set a task aside until it is unblocked", _ID, _REASON),
    "unblock": Command("work.unblock", "put a blocked task back in line", _ID),
    "cancel": Command("work.cancel", "drop a task and its open steps", _ID, _REASON),
    "list": Command(
        "look.list_tasks",
        "list tasks",
        _choice("--status", (*STATUSES, ""), "only those with this status", metavar="STATUS"),
        _text("--owner-agent", "ID", "only those that this agent owns"),
        _switch("--archived", "list the old finished tasks instead"),
    ),
    "show": Command("look.show", "print every field of a task (alias: view)", _ID),
    "report": Command("look.report", "print a task's report, ready to post", _ID),
    "init": Command("work.init", "create the queue"),
    "agents": Command(
        "setup.agents", "list the agents and their workspaces", _choice("action", ("list",), "")
    ),
    "setup-heartbeat": Command(
        "setup.setup_heartbeat",
        "put the queue's block into HEARTBEAT.md",
        _switch("--write", "write it; without this, only say what would change"),
        _switch("--all", "in every agent's workspace"),
        _switch("--dry-run", "write nothing, even with --write"),
    ),
    "config": Command(
        "setup.check_config",
        "check the settings and OpenClaw's config",
        _choice("action", ("check",), ""),
    ),
    "service": Command(
        "service.service",
        "run the daemon under systemd or launchd",
        _choice("action", ("install", "uninstall", "print"), ""),
    ),
    "doctor": Command(
        "doctor.doctor",
        "check the queues, the config and the daemon",
        _switch("--repair", "set a damaged queue aside and restore its last good copy"),
    ),
}
_ALIASES = {"complete": "done", "view": "show"}

# A script may abbreviate these, and a flag added since must not make that ambiguous.
_FLAGS_OF_1_2_1 = (
    "--all --claim --deadline --depends-on --dry-run --next-action --note --owner-agent "
    "--parent-id --reason --source --status --steps --success-criteria --tags --task-type "
    "--to-agent --write"
)


def parse(argv: list[str]) -> tuple[Command, argparse.Namespace]:
    """Build the parser of the one command that is named: building them all is slow."""
    position = _command_position(argv)
    name = _ALIASES.get(argv[position], argv[position]) if position < len(argv) else ""
    if name not in COMMANDS:
        _overview().parse_args(argv[position : position + 1])
        raise SystemExit(2)
    command = COMMANDS[name]
    parser = _parser(f"agent-todo {name}", command.summary, (*command.arguments, *_EVERYWHERE))
    rest = _spell_out(argv[position + 1 :], command)
    return command, parser.parse_args(argv[:position] + rest)


def _command_position(argv: list[str]) -> int:
    """Step over the flags that may come before the command."""
    position = 0
    while position < len(argv):
        flag, equals, _ = argv[position].partition("=")
        matches = [options for name, options in _EVERYWHERE if name.startswith(flag)]
        if len(matches) != 1:
            break
        position += 1 if equals or "action" in matches[0] else 2
    return position


def _spell_out(argv: list[str], command: Command) -> list[str]:
    old_flags = [name for name, _ in command.arguments if name in _FLAGS_OF_1_2_1.split()]
    spelled = list(argv)
    for position, word in enumerate(argv):
        if word == "--":
            break
        flag, equals, value = word.partition("=")
        matches = [name for name in old_flags if name.startswith(flag)]
        if len(flag) > 2 and len(matches) == 1:
            spelled[position] = matches[0] + equals + value
    return spelled


def _parser(name: str, summary: str, arguments: tuple[Argument, ...]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        name,
        description=summary,
        # With no width given, argparse imports `shutil` to measure the terminal.
        formatter_class=lambda prog: argparse.HelpFormatter(prog, max_help_position=28, width=88),
    )
    for flag, options in arguments:
        parser.add_argument(flag, **options)
    return parser


def _overview() -> argparse.ArgumentParser:
    parser = _parser("agent-todo", "A durable task queue for AI agents.", _EVERYWHERE)
    parser.add_argument("--version", action="version", version=f"agent-todo {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        commands.add_parser(name, help=command.summary)
    return parser
