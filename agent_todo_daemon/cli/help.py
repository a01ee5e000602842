"""The list of all commands, for `--help` and for shell completion."""

from __future__ import annotations

import difflib
from typing import NoReturn

from agent_todo_daemon.cli.arguments import ALIASES, COMMANDS, EVERYWHERE, GROUPS
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.cli.parser import Parser, formatter
from agent_todo_daemon.version import __version__

_EXAMPLES = """\
examples:
  agent-todo add "Fix the login timeout" --deadline "tomorrow 18:00" --agent coder
  agent-todo add "Read the overnight logs" --repeat "every weekday at 9"
  agent-todo plan "Release 1.4" --steps "build; test; tag"
  agent-todo dispatch "Review the patch" --to-agent reviewer
  agent-todo done 1a2b --note "Fixed in the session store"
  agent-todo status --watch

`agent-todo COMMAND --help` lists a command's flags."""


def help_or_refuse(words: list[str]) -> NoReturn:
    """Deal with the one word, or none, that stands where a command should."""
    parser = _top_parser()
    if words and not words[0].startswith("-") and words != ["help"]:
        nearest = difflib.get_close_matches(words[0], COMMANDS, n=1)
        hint = f"Did you mean {nearest[0]}?" if nearest else "--help lists the commands."
        parser.error(f"invalid choice: {words[0]!r} is not a command. {hint}")
    parser.parse_args(["--help"] if words == ["help"] else words)
    parser.error("a COMMAND is required. --help lists them.")


def _top_parser() -> Parser:
    parser = Parser(
        "agent-todo",
        description="A durable task queue for AI agents.\n\n" + "\n\n".join(map(_group, GROUPS)),
        epilog=_EXAMPLES,
        usage="agent-todo [flags] COMMAND [arguments]",
        formatter_class=formatter,
    )
    for flag, options in EVERYWHERE:
        parser.add_argument(flag, **options)
    parser.add_argument("--version", action="version", version=f"agent-todo {__version__}")
    return parser


def completion(call: Call) -> Reply:
    import shtab

    parser = _top_parser()
    commands = parser.add_subparsers(prog="agent-todo")
    for name, command in COMMANDS.items():
        own = commands.add_parser(name, help=command.summary, description=command.summary)
        for flag, options in (*command.arguments, *EVERYWHERE):
            action = own.add_argument(flag, **options)
            if kind := {"DIR": shtab.DIRECTORY, "FILE": shtab.FILE}.get(options.get("metavar", "")):
                action.complete = kind  # type: ignore[attr-defined]
    script = shtab.complete(parser, call.args.shell)
    return Reply(script, script)


def _group(title: str) -> str:
    lines = [f"{title}:"]
    for name in GROUPS[title]:
        names = ", ".join([name, *(alias for alias, meant in ALIASES.items() if meant == name)])
        lines.append(f"  {names:17} {COMMANDS[name].summary}")
    return "\n".join(lines)
