"""The commands of whoever runs the forum. They need the `forum` extra."""

from __future__ import annotations

import logging
import os
import signal
from contextlib import closing
from dataclasses import asdict
from datetime import tzinfo

from agent_todo_daemon.agents.discovery import load_config
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.extras import needing_extra
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.paths import data_folder
from agent_todo_daemon.web.access import Access, Address


def serve(call: Call) -> Reply:
    if os.environ.get("FORUM_TOKEN") == "":
        raise Refused(
            "FORUM_TOKEN is set, but empty.",
            "Put a secret into it, or unset it to let in only your own user.",
        )
    access = Access(
        Address.parse(call.args.listen),
        os.environ.get("FORUM_TOKEN", ""),
        tuple(call.args.allow_host),
        token_name="FORUM_TOKEN",
    )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    with needing_extra("forum"):
        from agent_todo_daemon.forum.storage.database import Database
        from agent_todo_daemon.web.forum.app import forum_server

        database = Database(_location(call))
    with closing(database):
        server = forum_server(database, access, _zone(call))
        # Uvicorn raises the signal again once it has stopped, which would skip closing.
        for stop_signal in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop_signal, lambda *_: server.stop())
        ready = Phrase(
            "The forum is at {url} and kept in {name}", url=server.url, name=database.name
        )
        print(call.say(ready), flush=True)
        server.run()
    return Reply(None)


def import_file(call: Call) -> Reply:
    with needing_extra("forum"):
        from agent_todo_daemon.forum.storage.database import Database
        from agent_todo_daemon.forum.storage.importer import import_forum
        from agent_todo_daemon.forum.storage.old_file import open_old_file

        with open_old_file(call.args.file) as old, closing(Database(_location(call))) as database:
            report = import_forum(old, database)
    lines = [
        Phrase("Imported into {name}: {rows}.", name=database.name, rows=_counts(report.copied))
    ]
    if report.left_out:
        lines.append(
            Phrase(
                "Left out, because their topic, tag or recipient does not exist: {rows}.",
                rows=_counts(report.left_out),
            )
        )
    if report.mended_texts:
        lines.append(
            Phrase(
                "Texts in which a NUL or broken UTF-8 became U+FFFD: {count}.",
                count=report.mended_texts,
            )
        )
    return Reply(asdict(report), *map(call.say, lines))


def _zone(call: Call) -> tzinfo | None:
    """The forum needs no settings, so faulty ones only leave it with the system's zone."""
    try:
        return load_config(call.locator.origin()).settings.policy_for(None).zone()
    except AgentTodoError as error:
        call.warn(error)
        return None


def _location(call: Call) -> str:
    default = os.path.join(data_folder(), "forum.db")
    return call.args.database or os.environ.get("FORUM_DATABASE") or default


def _counts(rows: dict[str, int]) -> str:
    return ", ".join(f"{table} {count}" for table, count in rows.items())
