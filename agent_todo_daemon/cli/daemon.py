"""The `agent-todo-daemon` program."""

from __future__ import annotations

import argparse
import logging
import os
import signal
import sys
import threading
from contextlib import suppress

from agent_todo_daemon.agents.registry import Origin
from agent_todo_daemon.cli.call import language_from_environment, use_utf8
from agent_todo_daemon.cli.parser import Parser
from agent_todo_daemon.paths import cache_folder, state_folder
from agent_todo_daemon.version import __version__


def main(argv: list[str] | None = None) -> int:
    use_utf8()
    args = _parser().parse_args(argv)
    # The journal adds the time itself.
    time_prefix = "" if "JOURNAL_STREAM" in os.environ else "%(asctime)s "
    logging.basicConfig(
        format=f"{time_prefix}%(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S"
    )
    logging.getLogger("agent_todo_daemon").setLevel(logging.INFO)
    # A reload asked for during the slow imports below would otherwise end the process.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)

    from agent_todo_daemon.crashes import as_known
    from agent_todo_daemon.daemon.loop import Daemon
    from agent_todo_daemon.daemon.once import Once

    # Else a slow pass on one thread makes each system call of another wait 5 ms.
    sys.setswitchinterval(0.0005)
    threading.excepthook = lambda crash: as_known(crash.exc_value or crash.exc_type())
    try:
        _keep_state_private()
        origin = Origin.of_process(args.config)
        return (Once(origin, *args.only) if args.once else Daemon(origin)).run()
    except Exception as crash:
        error = as_known(crash)
        text = error.render(language_from_environment() or "en")
        print(f"agent-todo-daemon: error: {text}", file=sys.stderr)
        return error.exit_status


def _keep_state_private() -> None:
    """The folders may have been made by hand, or with the umask's mode."""
    for folder in (state_folder(), cache_folder()):
        with suppress(OSError):
            os.chmod(folder, 0o700)


def _parser() -> Parser:
    parser = Parser(
        "agent-todo-daemon",
        description="Turn each agent's queued tasks into briefs in its inbox.",
    )
    parser.add_argument("--config", metavar="FILE", default="", help="use this settings file")
    parser.add_argument("--once", action="store_true", help="do the work that is ready, and exit")
    parser.add_argument("--only", nargs=2, default=(), help=argparse.SUPPRESS)  # doctor --wake
    parser.add_argument("--version", action="version", version=f"agent-todo-daemon {__version__}")
    return parser


if __name__ == "__main__":
    sys.exit(main())
