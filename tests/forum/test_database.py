import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from sqlalchemy import MetaData, Table, event, insert, select

from agent_todo_daemon.errors import AgentTodoError, BadFile
from agent_todo_daemon.forum.storage import migrations
from agent_todo_daemon.forum.storage.backends import backend_for
from agent_todo_daemon.forum.storage.database import Database
from agent_todo_daemon.forum.storage.schema import GRAMS_TABLE, VERSION_TABLE, metadata, topics
from tests.support.forum import Forum


def restored(name, path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(Path(__file__).with_name(name).read_text(encoding="utf-8"))
    return str(path)


def copied_in_the_first_format(source, location):
    """Give an empty database the first format, and the rows of a SQLite file that has it."""
    old, new = backend_for(source).engine, backend_for(location).engine
    with old.connect() as reading, new.begin() as writing:
        config = Config(attributes={"connection": writing})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, "1")
        tables = MetaData()
        tables.reflect(writing, only=lambda name, _: name != VERSION_TABLE)
        for table in tables.sorted_tables:
            rows = reading.execute(select(Table(table.name, MetaData(), autoload_with=reading)))
            writing.execute(insert(table), [row._asdict() for row in rows])
            if "id" in table.c:
                writing.exec_driver_sql(
                    f"SELECT setval('{table.name}_id_seq', max(id)) FROM {table.name}"
                )
    old.dispose()
    new.dispose()
    return location


def differences_from_todays_schema(database):
    with database.reading() as connection:
        options = {
            "version_table": VERSION_TABLE,
            "include_name": lambda name, *_: not (name or "").startswith(GRAMS_TABLE),
        }
        return compare_metadata(MigrationContext.configure(connection, opts=options), metadata)


def test_the_migrations_lead_to_todays_schema(database_location):
    with closing(Database(database_location)) as database:
        assert differences_from_todays_schema(database) == []


def test_a_database_in_the_first_format_opens(tmp_path, database_location):
    location = restored("format-1.sql", tmp_path / "old.db")
    if "://" in database_location:
        location = copied_in_the_first_format(location, database_location)
    with Forum(location) as forum:
        assert differences_from_todays_schema(forum.database) == []
        ann, writer = forum.client("ann"), forum.client("张三")
        (topic,) = ann.search("ROLLBACK", tag="release")["topics"]
        assert (topic["title"], topic["creator"]["name"]) == ("Release plan", "ann")
        assert [n["reply_id"] for n in ann.notifications()] == [1, 1]
        assert ann.search("author:张三 check")["total"] == 1
        page = forum.send("GET", "/topics/1").text
        assert page.count('class="quiet reached"') == 2
        assert '<mark class="mention">@ann</mark>' in page
        with forum.database.reading() as connection:
            assert connection.scalar(select(topics.c.active_at)) == "2026-12-25T19:16:14.152312Z"
        assert len(writer.reply(1, "@ann the rollback works", key="task-1")) == 1
        assert ann.reply(1, "Thanks")[-1]["id"] == writer.notifications()[0]["reply_id"] == 2


def test_a_database_in_the_second_format_opens(tmp_path):
    with Forum(restored("format-2.sql", tmp_path / "forum.db")) as forum:
        assert differences_from_todays_schema(forum.database) == []
        ann = forum.client("ann")
        for query in ("ROLLBACK", "回滚", "滚", "tag:release", "author:张三"):
            assert ann.search(query)["total"] == 1, query
        page = forum.send("GET", "/topics/1", headers={"Cookie": "forum_name=ann"}).text
        assert page.count("is-unread") == 1
        assert "<bdi>@nobody</bdi>" in page
        ann.reply(1, "Thanks")
        assert ann.search("thanks")["total"] == 1


def test_sqlite_flushes_through_the_drives_cache(tmp_path):
    with closing(Database(str(tmp_path / "forum.db"))) as database, database.reading() as reading:
        for pragma in ("fullfsync", "checkpoint_fullfsync"):
            assert reading.exec_driver_sql(f"PRAGMA {pragma}").scalar() == 1


def test_a_database_from_a_newer_version_is_refused(database_location):
    with closing(Database(database_location)) as database, database.writing() as connection:
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = 'future'")
    with pytest.raises(BadFile, match="newer version"):
        Database(database_location)


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("Not a database. " * 20)
    with pytest.raises(AgentTodoError, match="file is not a database"):
        Database(str(notes))
    assert notes.read_text() == "Not a database. " * 20


@pytest.mark.parametrize(
    "url",
    [
        "mysql://u:s3cret@127.0.0.1/x",
        "sqlite://",
        "postgresql://u:s3cret@127.0.0.1:port/x",
        "postgresql:/u:s3cret@127.0.0.1/x",
        "host=127.0.0.1 password=s3cret",
    ],
)
def test_an_unusable_address_is_not_repeated(url):
    with pytest.raises(AgentTodoError, match="address is not usable") as refusal:
        Database(url)
    assert "s3cret" not in str(refusal.value)


def test_a_wrong_password_is_explained_and_not_shown(postgres):
    url = postgres.url().replace(postgres.password, "s3cret").replace("postgresql:", "postgres:")
    with pytest.raises(AgentTodoError, match="password authentication failed") as refusal:
        Database(url)
    assert "s3cret" not in str(refusal.value)


def test_more_rows_take_no_more_queries(forum):
    ann, bob = forum.members("ann", "bob")
    statements = []
    event.listen(
        forum.database.backend.engine,
        "before_cursor_execute",
        lambda *call: statements.append(call),
    )

    def add_posts(number):
        (author,) = forum.members(f"author-{number}")
        author.create_topic("Title", "Text", ["bob"], ["same", f"tag-{number}"])
        author.reply(1, f"@bob @author-{number - 1}", reply_to_id=number)

    def count_queries():
        statements.clear()
        bob.topics(tag="same")
        bob.search("title")
        bob.topic(1)
        bob.mentioned_topics()
        bob.notifications()
        bob.changes()
        ann.reply(1, "Text")
        assert forum.send("GET", "/").status == forum.send("GET", "/topics/1").status == 200
        return len(statements)

    add_posts(0)
    few = count_queries()
    for number in range(1, 8):
        add_posts(number)
    assert 0 < count_queries() == few
