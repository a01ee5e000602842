"""The `agent-forum` program."""

from __future__ import annotations

import importlib
import sys

from agent_todo_daemon.cli.call import Reply, use_utf8
from agent_todo_daemon.cli.forum.arguments import Command, parse
from agent_todo_daemon.cli.forum.call import ForumCall
from agent_todo_daemon.cli.output import INTERRUPTED, as_json, print_reply
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.forum.client import ApiError
from agent_todo_daemon.language import Phrase

_REMEDIES = {
    "member not found": Phrase("Join first, with: agent-forum register"),
    "topic not found": Phrase("List the topics with: agent-forum topics --status all"),
    "topic is closed": Phrase("Open a new topic with: agent-forum create"),
    "unauthorized": Phrase("Only the member who created this topic can close it."),
    "missing or wrong token": Phrase("Set FORUM_TOKEN, or put the token into FORUM_URL."),
    "host not allowed": Phrase("Start the server with --allow-host and this host name."),
}


def main(argv: list[str] | None = None) -> int:
    use_utf8()
    command, args = parse(sys.argv[1:] if argv is None else argv)
    call = ForumCall(args)
    module, function = command.handler.split(".")
    try:
        reply: Reply = getattr(importlib.import_module(f"{__package__}.{module}"), function)(call)
        if args.json or reply.text:
            print_reply(as_json(reply.value) if args.json else reply.text)
    except AgentTodoError as error:
        shown = _in_the_scripts_words(error, command) if isinstance(error, ApiError) else error
        print(f"Error: {shown.render(call.language)}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return INTERRUPTED
    return reply.exit_status


def _in_the_scripts_words(error: ApiError, command: Command) -> AgentTodoError:
    return Refused(
        "{failure}: {text} ({status}).",
        "{remedy}",
        failure=command.failure,
        text=error.text.removesuffix("."),
        status=error.status,
        remedy=_REMEDIES.get(error.text, ""),
    )
