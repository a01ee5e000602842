"""A plain command line is read without argparse, and must mean the same."""

import random
import shlex
import sys

import pytest

from agent_todo_daemon.cli.arguments import COMMANDS, EVERYWHERE
from agent_todo_daemon.cli.parsing import read_fully, read_if_plain
from tests.support.home import run

VALUES = ["", " ", "a b", "3", "HIGH", "list", "check", "bash", "install", "a,b", "=", "明天"]
ODD = ["-", "--", "-1", "-x y", "-h", "--json=", "--agent=a", "--work", "id", "title"]


@pytest.mark.parametrize("name", COMMANDS)
def test_it_agrees_with_argparse(name):
    command, chooser, plain = COMMANDS[name], random.Random(name), 0
    flags = [flag for flag, _ in (*command.arguments, *EVERYWHERE) if flag.startswith("-")]
    for _ in range(400):
        words = []
        for _ in range(chooser.randrange(4)):
            flag, value = chooser.choice(flags), chooser.choice(VALUES * 3 + ODD)
            words += chooser.choice([[flag, value], [flag, value], [value], [flag]])
        if args := read_if_plain(command, words):
            assert args == read_fully(name, words), words
            plain += 1
    assert plain or name == "plan"  # Its --steps may be repeated, which is left to argparse.


def test_the_commands_of_a_brief_need_no_argparse(ws):
    ws.add()
    brief = ws("run-pending", "--claim").lines
    lines = [shlex.split(line)[1:] for line in brief if " --workspace " in line]
    assert len(lines) >= 5
    source = f"""
import sys
from agent_todo_daemon.cli.parsing import parse
for line in {lines}:
    parse(line)
print("argparse" in sys.modules)
"""
    assert run(sys.executable, "-c", source).lines == ["False"]
