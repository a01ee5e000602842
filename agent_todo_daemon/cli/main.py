"""The `agent-todo` program."""

from __future__ import annotations

import gc
import os
import sys


def run() -> None:
    """Be the whole process. Collecting garbage and tidying up would take a tenth of its time."""
    gc.set_threshold(1_000_000)
    exit_status = main()
    os._exit(exit_status)


def main(argv: list[str] | None = None) -> int:
    # Imported here, since importing is what sets off most collections.
    from agent_todo_daemon.cli.call import NOTHING_MORE, Call, Reply, use_utf8
    from agent_todo_daemon.cli.output import INTERRUPTED, as_json, print_reply
    from agent_todo_daemon.cli.parsing import parse
    from agent_todo_daemon.errors import AgentTodoError

    use_utf8()
    command, args = parse(sys.argv[1:] if argv is None else argv)
    call = Call(args)
    module, function = command.handler.split(".")
    try:
        if os.environ.get("AGENT_TODO_SESSION"):
            from agent_todo_daemon.cli.sight import keep_to_own_chat

            keep_to_own_chat(call, command.handler)
        handlers = __import__(f"{__package__}.{module}", fromlist=[function])
        reply: Reply = getattr(handlers, function)(call)
        if reply is not NOTHING_MORE:
            print_reply(as_json(reply.value) if args.json else reply.text.removesuffix("\n"))
    except AgentTodoError as error:
        call.complain("error", error)
        return error.exit_status
    except KeyboardInterrupt:
        return INTERRUPTED
    return reply.exit_status
