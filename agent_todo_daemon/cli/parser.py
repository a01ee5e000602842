"""The argument parser of all three programs."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from agent_todo_daemon.cli.call import language_from_environment
from agent_todo_daemon.cli.output import print_reply
from agent_todo_daemon.errors import AgentTodoError


class Parser(argparse.ArgumentParser):
    """Fails if the help or the version cannot be written, which argparse would pass over."""

    def _print_message(self, message: str, file: Any = None) -> None:
        if file is not sys.stdout:
            super()._print_message(message, file)
            return
        try:
            print_reply(message, end="")
        except AgentTodoError as error:
            cause = error.render(language_from_environment() or "en")
            self.exit(error.exit_status, f"{self.prog}: error: {cause}\n")


def formatter(prog: str) -> argparse.HelpFormatter:
    """With no width given, argparse imports `shutil` to measure the terminal."""
    return argparse.RawDescriptionHelpFormatter(prog, max_help_position=28, width=88)
