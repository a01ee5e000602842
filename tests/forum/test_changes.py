import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from sqlalchemy import event

from agent_todo_daemon.forum.api.changes import LONGEST_WAIT_SECONDS
from tests.support.forum import Forum, ForumProcess
from tests.support.home import wait_for

# Well below the wait that is asked for, so only a wake-up can answer in time.
PATIENCE = 20


@contextmanager
def waiting(forum, after):
    """Give the answer to come, once the server has looked and found nothing new."""
    has_looked = threading.Event()
    event.listen(forum.database.backend.engine, "checkin", lambda *_: has_looked.set())
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(forum.client().changes, after, LONGEST_WAIT_SECONDS)
        assert has_looked.wait(PATIENCE)
        assert not answer.done()
        yield answer


def test_the_marker_moves_with_mentions_and_the_names_with_reading(forum):
    ann, bob, _ = forum.members("ann", "bob", "张三")
    assert ann.changes() == {"marker": 0, "members": []}
    ann.create_topic("Title", "Text", ["张三", "bob"])
    assert ann.changes(0, 60) == ann.changes(99, 60) == {"marker": 2, "members": ["bob", "张三"]}
    bob.reply(1, "No mention")
    assert ann.changes(2, 0.05) == {"marker": 2, "members": ["张三"]}


def test_a_mention_ends_the_wait(forum):
    ann, _ = forum.members("ann", "bob")
    forum.database.backend.recheck_seconds = LONGEST_WAIT_SECONDS
    with waiting(forum, 0) as answer:
        ann.create_topic("Title", "Text", ["bob"])
        assert answer.result(PATIENCE) == {"marker": 1, "members": ["bob"]}


def test_a_mention_in_another_process_ends_the_wait(forum):
    with ForumProcess("--database", forum.location) as other:
        ann, _ = other.members("ann", "bob")
        ann.create_topic("Title", "Text")
        with waiting(forum, 0) as answer:
            ann.reply(1, "@bob")
            assert answer.result(PATIENCE) == {"marker": 1, "members": ["bob"]}


def test_stopping_answers_those_who_wait(forum):
    with waiting(forum, 0) as answer:
        forum.stop()
        assert answer.result(PATIENCE) == {"marker": 0, "members": []}


def test_the_server_outlives_its_connections_to_postgresql(postgres):
    location = postgres.new_database()
    ours = f"FROM pg_stat_activity WHERE datname = '{location.rpartition('/')[2]}'"
    with Forum(location) as forum:
        forum.members("ann", "bob")
        wait_for(lambda: postgres.run(f"SELECT 1 {ours} AND query LIKE 'LISTEN%'"))
        with waiting(forum, 0) as answer:
            postgres.run(f"SELECT pg_terminate_backend(pid, 10000) {ours}")
            with Forum(location) as other:
                other.client("ann").create_topic("Title", "Text", ["bob"])
            assert answer.result(PATIENCE)["members"] == ["bob"]
