"""Reading the command line of `agent-todo`."""

from __future__ import annotations

from types import SimpleNamespace

from agent_todo_daemon.cli.arguments import ALIASES, COMMANDS, EVERYWHERE, Command

# A script may abbreviate these, and a flag added since must not make that ambiguous.
_FLAGS_OF_1_2_1 = (
    "--all --claim --deadline --depends-on --dry-run --next-action --note --owner-agent "
    "--parent-id --reason --source --status --steps --success-criteria --tags --task-type "
    "--to-agent --write"
)


def parse(argv: list[str]) -> tuple[Command, SimpleNamespace]:
    position = _command_position(argv)
    name = ALIASES.get(argv[position], argv[position]) if position < len(argv) else ""
    if name not in COMMANDS:
        from agent_todo_daemon.cli.help import help_or_refuse

        help_or_refuse(argv[position : position + 1])
    command = COMMANDS[name]
    words = argv[:position] + _spell_out(argv[position + 1 :], command)
    return command, read_if_plain(command, words) or read_fully(name, words)


def read_fully(name: str, words: list[str]) -> SimpleNamespace:
    """Read any command line of this command, or print its help or what is wrong, and exit."""
    from agent_todo_daemon.cli.parser import Parser, formatter

    command = COMMANDS[name]
    parser = Parser(f"agent-todo {name}", description=command.summary, formatter_class=formatter)
    for flag, options in (*command.arguments, *EVERYWHERE):
        parser.add_argument(flag, **options)
    return parser.parse_args(words, SimpleNamespace())


def read_if_plain(command: Command, words: list[str]) -> SimpleNamespace | None:
    """Give what `read_fully` would, if each flag is written in full and takes one valid value.

    Nearly every command line is so, and argparse would take a tenth of the command's time.
    """
    known = dict((*command.arguments, *EVERYWHERE))
    places = (name for name in known if not name.startswith("-"))
    given: dict[str, object] = {}
    rest = iter(words)
    for word in rest:
        name = word if word.startswith("-") else next(places, "")
        if (options := known.get(name)) is None:
            return None
        if options.get("action") == "store_true":
            given[name] = True
            continue
        text = next(rest, "-") if word.startswith("-") else word
        if text.startswith("-") or "action" in options:
            return None
        try:
            given[name] = value = options.get("type", str)(text)
        except ValueError:
            return None
        if value not in options.get("choices", [value]):
            return None
    for name, options in known.items():
        is_needed = options.get("required", not name.startswith("-") and "nargs" not in options)
        if is_needed and name not in given:
            return None
        is_switch = options.get("action") == "store_true"
        given.setdefault(name, False if is_switch else options.get("default"))
    return SimpleNamespace(**{name.lstrip("-").replace("-", "_"): given[name] for name in known})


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
