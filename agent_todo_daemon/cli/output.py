"""Printing a reply."""

from __future__ import annotations

import json
import os
import sys

from agent_todo_daemon.language import CONTROL_CODES

INTERRUPTED = 130


def as_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    # JSON lets some control codes through, which a terminal or a line reader would obey.
    return text.translate({code: f"\\u{code:04x}" for code in CONTROL_CODES})


def print_reply(text: str) -> bool:
    """Tell whether anyone reads it. If not, that is no failure: any change is on disk by now."""
    try:
        print(text, flush=True)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print(f"The output could not be written: {error.strerror}", file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return False
    return True
