"""The `agent-todo` program."""

from __future__ import annotations

import importlib
import json
import os
import sys

from agent_todo_daemon.cli.arguments import parse
from agent_todo_daemon.cli.call import Call, Reply, use_utf8
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import CONTROL_CODES

_INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    use_utf8()
    command, args = parse(sys.argv[1:] if argv is None else argv)
    call = Call(args)
    module, function = command.handler.split(".")
    try:
        reply: Reply = getattr(importlib.import_module(f"{__package__}.{module}"), function)(call)
    except AgentTodoError as error:
        call.complain("error", error)
        return error.exit_status
    except KeyboardInterrupt:
        return _INTERRUPTED
    _print(_as_json(reply.value) if args.json else reply.text.removesuffix("\n"))
    return reply.exit_status


def _as_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    # JSON lets some control codes through, which a terminal or a line reader would obey.
    return text.translate({code: f"\\u{code:04x}" for code in CONTROL_CODES})


def _print(text: str) -> None:
    """Print a reply. Any change is on disk by now, so a reader that has left is no failure."""
    try:
        print(text, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
