"""Whichever way a search takes, and whatever it has cached, it finds what a plain reading finds."""

import random
from contextlib import closing
from dataclasses import dataclass

import pytest
from sqlalchemy import event, update

from agent_todo_daemon.forum.query import AUTHOR, TAG, search_terms
from agent_todo_daemon.forum.rules import fold
from agent_todo_daemon.forum.storage import members, posts, search_cache, tags, topics
from agent_todo_daemon.forum.storage.database import Database
from agent_todo_daemon.forum.storage.schema import search_posts
from agent_todo_daemon.forum.storage.search import Search
from agent_todo_daemon.forum.storage.search_cache import SearchCache

# Each word's chance to be in a post. "ci" and "ann" are also a tag and a member.
WORDS = {
    "build": 1,
    "the": 0.7,
    "deploy": 0.3,
    "测试": 0.3,
    "review": 0.1,
    "回滚": 0.05,
    "qa": 0.05,
    "ci": 0.03,
    "ann": 0.03,
    "flaky": 0.01,
}
TAGS, MEMBERS = ["ci", "docs", "ops"], ["ann", "bob", "eve"]
PARTS = [*WORDS, "e", "滚", "ploy", "zq", "absent", '"the build"', '"qa deploy"']
PARTS += ["tag:docs", "tag:ops", "author:eve", "author:bob"]


@dataclass
class Thread:
    id: int
    tags: list
    authors: list
    texts: list
    active_at: int
    status: str = "open"

    def fits(self, term, names_too):
        if term.field:
            return term.name in {TAG: self.tags, AUTHOR: self.authors}[term.field]
        is_name = names_too and term.text in self.tags + self.authors
        return is_name or any(term.text in text for text in self.texts)


class SeededForum:
    """Writes random posts to a database, and keeps a plain copy of them."""

    def __init__(self, database):
        self.database, self.dice, self.threads, self.clock = database, random.Random(1), [], 0
        with database.writing() as connection:
            for name in MEMBERS:
                members.register(connection, name, "test")

    def grow(self, topic_count, reply_count):
        with self.database.writing() as connection:
            for _ in range(topic_count):
                author, text = self._next_post()
                names = self.dice.sample(TAGS, 1)
                topic_id = posts.create_topic(connection, author, "-", text, [], names, "")
                self.threads.append(Thread(topic_id, names, [author], [text], self.clock))
            for _ in range(reply_count):
                thread, (author, text) = self._open_thread(), self._next_post()
                posts.add_reply(connection, author, thread.id, text, None, "", quiet=True)
                thread.authors.append(author)
                thread.texts.append(text)
                thread.active_at = self.clock
            for _ in range(topic_count // 3):
                thread = self._open_thread()
                thread.status, thread.tags = "closed", self.dice.sample(TAGS, 2)
                tags.set_tags(connection, thread.id, thread.tags)
                posts.close_topic(connection, thread.authors[0], thread.id)

    def _open_thread(self):
        return self.dice.choice([thread for thread in self.threads if thread.status == "open"])

    def _next_post(self):
        self.clock += 1
        words = [word for word, chance in WORDS.items() if self.dice.random() < chance]
        self.dice.shuffle(words)
        return self.dice.choices(MEMBERS, [20, 5, 1])[0], " ".join(words)

    def read_plainly(self, query, status, tag, page, as_pages):
        found = [
            thread
            for thread in reversed(self.threads)
            if status in ("", thread.status)
            and tag in ("", *thread.tags)
            and all(thread.fits(term, as_pages) for term in search_terms(query))
        ]
        if as_pages:
            found.sort(key=lambda thread: -thread.active_at)
        return len(found), [thread.id for thread in found[(page - 1) * 4 : page * 4]]


def search(database, query, status="", tag="", page=1, as_pages=False):
    with database.reading() as connection:
        wanted = topics.filters(connection, status, tag)
        among = Search(connection, query, as_pages, cache=database.search_cache).topic_ids(wanted)
        found = topics.topic_page(connection, wanted, page, 4, among=among, by_activity=as_pages)
    return found["total"], [topic["id"] for topic in found["topics"]]


@pytest.fixture
def database(database_location):
    with closing(Database(database_location)) as database:
        yield database


def test_the_index_finds_what_reading_every_post_finds(database):
    dice, threads = random.Random(1), {}

    def text():
        letters = dice.choices("aaabbbAß发布计划ｂé😀%_\\'*-.  \n", k=dice.randint(1, 30))
        return "".join(letters) + " everywhere"

    with database.writing() as connection:
        members.register(connection, "ann", "test")
        for topic_id in range(1, 41):
            threads[topic_id] = title, content, *replies = [text() for _ in range(4)]
            posts.create_topic(connection, "ann", title, content, [], [], "")
            for reply in replies:
                posts.add_reply(connection, "ann", topic_id, reply, None, "")

    def piece():
        word = dice.choice(dice.choice(dice.choice([*threads.values()])).split())
        start = dice.randrange(len(word))
        return word[start : start + dice.randint(1, 6)]

    queries = {"absent", "无", *(" ".join(piece() for _ in range(1 + n % 2)) for n in range(120))}
    sizes = set()
    with database.reading() as connection:
        for query in sorted(queries):
            words = fold(query).split()
            expected = {n for n, t in threads.items() if all(w in fold(" ".join(t)) for w in words)}
            assert Search(connection, query, cache=SearchCache()).topic_ids([]) == expected, query
            sizes.add(len(expected))
    assert {0, 1, 40} <= sizes


def test_totals_pages_and_order_as_another_server_adds_posts(
    database, database_location, monkeypatch
):
    monkeypatch.setattr(topics, "_FEW_TOPICS", 10)
    monkeypatch.setattr(search_cache, "_MOST_ENTRIES", 12)
    assert search(database, "build") == (0, [])
    with closing(Database(database_location)) as other_server:
        forum = SeededForum(other_server)
        dice, totals = forum.dice, set()
        for topic_count, reply_count in [(60, 180), (0, 10), (6, 10)]:
            forum.grow(topic_count, reply_count)
            for _ in range(70):
                request = (
                    " ".join(dice.sample(PARTS, dice.choice([1, 1, 2, 2, 3]))),
                    dice.choice(["", "", "open", "closed"]),
                    dice.choice(["", "", "", *TAGS]),
                    dice.choice([1, 1, 2, 3, 9]),
                    dice.random() < 0.5,
                )
                expected = forum.read_plainly(*request)
                assert search(database, *request) == expected, request
                totals.add(expected[0])
    assert {0, 1, 60} <= totals


@pytest.fixture
def reply(database):
    """Replies in a forum of 40 topics. The first says "plan" and has a tag; the rest say "filler"."""
    with database.writing() as connection:
        members.register(connection, "ann", "test")
        posts.create_topic(connection, "ann", "-", "plan", [], ["ops"], "")
        for _ in range(39):
            posts.create_topic(connection, "ann", "-", "filler", [], [], "")

    def reply(topic_id, text):
        with database.writing() as connection:
            posts.add_reply(connection, "ann", topic_id, text, None, "")

    return reply


def test_a_search_within_a_few_topics_follows_their_posts_and_tags(database, reply):
    assert search(database, "filler", tag="ops") == (0, [])
    reply(2, "filler")
    assert search(database, "filler", tag="ops") == (0, [])
    with database.writing() as connection:
        tags.set_tags(connection, 1, [])
        tags.set_tags(connection, 3, ["ops"])
    assert search(database, "filler", tag="ops") == (1, [3])
    assert search(database, "filler")[0] == 39


def test_a_second_search_reads_only_the_new_posts(database, reply):
    searches = []

    @event.listens_for(database.backend.engine, "before_cursor_execute")
    def note(_connection, _cursor, statement, *_):
        if " LIKE " in statement:
            searches.append("new posts" if "search_posts.id >" in statement else "all")

    assert search(database, "plan") == search(database, "plan") == (1, [1])
    reply(2, "A plan")
    assert search(database, "plan") == search(database, "plan") == (2, [2, 1])
    assert searches == ["all", "new posts"]


def test_a_database_that_was_put_back_under_a_running_server_is_searched_anew(database, reply):
    reply(2, "qa")
    assert search(database, "qa") == (1, [2])
    # As if that reply had been lost with a restored backup, and another had taken its id.
    with database.writing() as connection:
        connection.execute(update(search_posts).filter_by(id=41).values(topic_id=3))
    assert search(database, "qa") == (1, [3])
