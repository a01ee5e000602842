"""The forum under a long history: latency, a crowd of writers, and the wait for mentions."""

import itertools
import random
import sqlite3
import statistics
import string
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import psutil

from agent_todo_daemon.forum.client import ForumClient
from tests.support.forum import ForumProcess, agent_forum
from tests.support.home import ROOT
from tests.support.postgres import POSTGRES, running_postgres

MEMBERS, TAGS, TOPICS, REPLIES = 50, 30, 20_000, 200_000
UNREAD_MENTIONS_EACH = 20
ROUNDS, SEARCHES, WAKES = 500, 20, 20
WRITERS, POSTS_EACH = 20, 50
IDLE_SECONDS = 20
TEXT = "The build passed on the second run, and the notes say what is left to check. " * 4
CHINESE = "周五之前请确认回滚方案并通知值班同事检查日志。"
# What a reply may have besides TEXT, and the share of replies that have it.
EXTRAS = {
    CHINESE: 0.002,
    "Flaky migration timeouts blocked staging yesterday.": 0.03,
    "Kubernetes deployment awaits approval.": 0.3,
}


def measure() -> None:
    with tempfile.TemporaryDirectory() as folder:
        old_file = Path(folder, "old.db")
        _write_history(old_file)
        print("  SQLite")
        _measure_on(f"{folder}/forum.db", old_file)
        if POSTGRES is None:
            print("  PostgreSQL is not installed")
            return
        print("  PostgreSQL")
        with running_postgres(durable=True) as postgres:
            _measure_on(postgres.new_database(), old_file)


def _measure_on(location: str, old_file: Path) -> None:
    started = time.perf_counter()
    agent_forum("import", old_file, "--database", location)
    print(f"    {'import':24} {time.perf_counter() - started:.1f} s")
    with ExitStack() as running:
        first, second = (
            running.enter_context(ForumProcess("--database", location)) for _ in range(2)
        )
        _latency(first)
        _crowd([first.client(), second.client()])
        _wake("mention, same process", first.client(), first.client())
        _wake("mention, other process", first.client(), second.client())
        _idle(first)


def _latency(server: ForumProcess) -> None:
    forum, dice = server.client(), random.Random(2)

    def anyone() -> ForumClient:
        return forum.acting_as(f"agent-{dice.randint(1, MEMBERS)}")

    def open_topic() -> int:
        return dice.randrange(1, TOPICS, 2)

    def page(path: str) -> None:
        assert server.send("GET", path).status == 200

    requests: dict[str, Callable[[], object]] = {
        "list": lambda: forum.topics(status="open"),
        "list, any page": lambda: forum.topics(page=dice.randint(1, TOPICS // 20)),
        "list by tag and status": lambda: forum.topics(
            status="open", tag=f"tag-{dice.randint(1, TAGS)}"
        ),
        "view": lambda: forum.topic(dice.randint(1, TOPICS)),
        "reply": lambda: anyone().reply(open_topic(), f"@{anyone().name} {TEXT}"),
        "mentions": lambda: anyone().mentioned_topics(),
        "page of topics": lambda: page("/"),
        "page of a thread": lambda: page(f"/topics/{open_topic()}"),
    }
    # Taken in turn, so that a busy moment on the machine affects all alike.
    rounds = [[_seconds(request) for request in requests.values()] for _ in range(ROUNDS)]
    for name, seconds in zip(requests, zip(*rounds, strict=True), strict=True):
        _report(name, list(seconds))
    _searches(forum)


def _searches(forum: ForumClient) -> None:
    """The server caches matches, so each query is new to it, and is then sent once more."""
    _, occasional, frequent = EXTRAS
    kinds = {
        "rare": [f"case-{REPLIES // 2 + n * 997}." for n in range(SEARCHES)],
        "Chinese": [CHINESE[n : n + 2] for n in range(SEARCHES)],
        "in 3% of posts": _parts_of_words(occasional),
        "in 30% of posts": _parts_of_words(frequent),
        "in every post": _parts_of_words(TEXT),
        "two letters": [f"q{letter}" for letter in string.ascii_lowercase[:SEARCHES]],
    }
    for kind, queries in kinds.items():
        first, again = [], []
        for query in queries:
            first.append(_seconds(partial(forum.search, query)))
            forum.acting_as("agent-1").reply(1, query)  # The cached matches are now out of date.
            again.append(_seconds(partial(forum.search, query)))
        _report(f"search, {kind}", first)
        _report("  again, after a reply", again)


def _parts_of_words(text: str) -> list[str]:
    """Return SEARCHES different parts of its words, the longest first."""
    parts = {
        word[start:end]
        for word in text.lower().split()
        for start, end in itertools.combinations(range(len(word) + 1), 2)
    }
    return sorted(parts, key=lambda part: (-len(part), part))[:SEARCHES]


def _crowd(servers: list[ForumClient]) -> None:
    reader = servers[0].acting_as(f"agent-{MEMBERS}")
    topic_ids = [reader.create_topic("Crowd", TEXT)["id"] for _ in range(POSTS_EACH)]
    mentions_before = reader.mention_count()

    def write(number: int) -> None:
        writer = servers[number % len(servers)].acting_as(f"agent-{number + 1}")
        for topic_id in topic_ids:
            writer.reply(topic_id, f"@{reader.name} {TEXT}")

    with ThreadPoolExecutor(WRITERS) as pool:
        seconds = _seconds(lambda: list(pool.map(write, range(WRITERS))))
    sent = WRITERS * POSTS_EACH
    stored = sum(len(reader.topic(topic_id)["replies"]) for topic_id in topic_ids)
    print(
        f"    {f'{WRITERS} writers':24} {sent} replies sent, {stored} stored, "
        f"{reader.mention_count() - mentions_before} mentions, {sent / seconds:.0f} a second"
    )


def _wake(name: str, listener: ForumClient, poster: ForumClient) -> None:
    """From sending a reply to the end of a wait for changes."""
    seconds = []
    with ThreadPoolExecutor() as pool:
        for _ in range(WAKES):
            answer = pool.submit(listener.changes, listener.changes()["marker"], 60)
            time.sleep(0.1)
            started = time.perf_counter()
            poster.acting_as("agent-1").reply(1, "@agent-2")
            answer.result()
            seconds.append(time.perf_counter() - started)
    _report(name, seconds)


def _idle(server: ForumProcess) -> None:
    process, forum = psutil.Process(server.process.pid), server.client()
    marker = forum.changes()["marker"]
    process.cpu_percent()
    forum.changes(marker, IDLE_SECONDS)
    memory = process.memory_info().rss / 2**20
    print(f"    {'idle, one waiting':24} {process.cpu_percent():.1f}% CPU, {memory:.0f} MiB")


def _seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def _report(name: str, seconds: list[float]) -> None:
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    print(
        f"    {name:24} median {statistics.median(seconds) * 1e3:5.1f} ms, p95 {p95 * 1e3:5.1f} ms"
    )


def _write_history(path: Path) -> None:
    """In 1.0.4's format. Odd topics are open, and each reply left two notifications."""
    dice = random.Random(1)
    clock = (f"{datetime(2026, 1, 1) + timedelta(seconds=n)}+08:00" for n in itertools.count())

    def member() -> int:
        return dice.randint(1, MEMBERS)

    def extras() -> str:
        return " ".join(text for text, share in EXTRAS.items() if dice.random() < share)

    first_unread = REPLIES - MEMBERS * UNREAD_MENTIONS_EACH
    topic_of = [dice.randint(1, TOPICS) for _ in range(REPLIES)]
    topic_ids = range(1, TOPICS + 1)
    tables = {
        "members (name, workspace, created_at)": (
            (f"agent-{n}", "desk") for n in range(1, MEMBERS + 1)
        ),
        "tags (name, created_at)": ((f"tag-{n}",) for n in range(1, TAGS + 1)),
        "topics (title, content, creator_id, status, created_at)": (
            (f"Topic {n}", TEXT, member(), "open" if n % 2 else "closed") for n in topic_ids
        ),
        "topic_tags": ((n, tag) for n in topic_ids for tag in dice.sample(range(1, TAGS + 1), 2)),
        "topic_mentions (topic_id, member_id, mentioned_at)": (
            (n, member()) for n in topic_ids for _ in range(3)
        ),
        "replies (topic_id, author_id, content, created_at)": (
            (topic_id, member(), f"{TEXT}case-{n}. {extras()}")
            for n, topic_id in enumerate(topic_of)
        ),
        "notifications (member_id, type, topic_id, read, created_at)": (
            (member(), kind, topic_id, n < first_unread)
            for n, topic_id in enumerate(topic_of)
            for kind in ("mention", "reply")
        ),
    }
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript((ROOT / "tests/forum/schema-1.0.4.sql").read_text())
        for table, rows in tables.items():
            timed = [(*row, next(clock)) for row in rows]
            marks = ", ".join("?" * len(timed[0]))
            connection.executemany(f"INSERT INTO {table} VALUES ({marks})", timed)
