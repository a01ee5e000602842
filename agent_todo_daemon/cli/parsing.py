"""Reading the command line of `agent-todo`."""

from __future__ import annotations

import argparse

from agent_todo_daemon.cli.arguments import ALIASES, COMMANDS, EVERYWHERE, Command, formatter

# A script may abbreviate these, and a flag added since must not make that ambiguous.
_FLAGS_OF_1_2_1 = (
    "--all --claim --deadline --depends-on --dry-run --next-action --note --owner-agent "
    "--parent-id --reason --source --status --steps --success-criteria --tags --task-type "
    "--to-agent --write"
)


def parse(argv: list[str]) -> tuple[Command, argparse.Namespace]:
    """Build the parser of the one command that is named: building them all is slow."""
    position = _command_position(argv)
    name = ALIASES.get(argv[position], argv[position]) if position < len(argv) else ""
    if name not in COMMANDS:
        from agent_todo_daemon.cli.help import help_or_refuse

        help_or_refuse(argv[position : position + 1])
    command = COMMANDS[name]
    parser = argparse.ArgumentParser(
        f"agent-todo {name}", description=command.summary, formatter_class=formatter
    )
    for flag, options in (*command.arguments, *EVERYWHERE):
        parser.add_argument(flag, **options)
    rest = _spell_out(argv[position + 1 :], command)
    return command, parser.parse_args(argv[:position] + rest)


def _command_position(argv: list[str]) -> int:
    """Step over the flags that may come before the command."""
    position = 0
    while position < len(argv):
        flag, equals, _ = argv[position].partition("=")
        matches = [options for name, options in EVERYWHERE if name.startswith(flag)]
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
