"""What came of each post's mentions, as it was when the post was made."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlalchemy import Connection, insert, select

from agent_todo_daemon.forum.rules import LONGEST_LABEL
from agent_todo_daemon.forum.storage.schema import post_mentions

_MOST_MISSED = 20


@dataclass
class Outcome:
    """What came of one post's mentions.

    `reached` are members' names. `missed` are names as typed, which reached nobody.
    """

    reached: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)


def record_mentions(
    connection: Connection,
    topic_id: int,
    reply_id: int | None,
    reached: Iterable[str],
    missed: Iterable[str],
) -> None:
    rows = [{"name": name, "reached": True} for name in reached]
    shown = list(dict.fromkeys(name[:LONGEST_LABEL] for name in missed))[:_MOST_MISSED]
    if rows := rows + [{"name": name, "reached": False} for name in shown]:
        connection.execute(insert(post_mentions).values(topic_id=topic_id, reply_id=reply_id), rows)


def outcomes_in(connection: Connection, topic_id: int) -> defaultdict[int | None, Outcome]:
    """By the reply's id, or None for the topic's own post."""
    found: defaultdict[int | None, Outcome] = defaultdict(Outcome)
    query = select(post_mentions).filter_by(topic_id=topic_id).order_by(post_mentions.c.name)
    for row in connection.execute(query):
        outcome = found[row.reply_id]
        (outcome.reached if row.reached else outcome.missed).append(row.name)
    return found
