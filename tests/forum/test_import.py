import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.support.forum import Forum, agent_forum

SCHEMA = Path(__file__).with_name("schema-1.0.4.sql").read_text()
ROWS = """
CREATE TABLE from_an_earlier_release (x);
INSERT INTO members VALUES (1, 'ann', 'w', NOW), (2, 'Ann', '', NOW), (3, '', '', NULL), (5, '张三', 'w', NOW);
ALTER TABLE members ADD COLUMN unknown text;
INSERT INTO topics VALUES
  (19, '发布计划', 'Text', 1, 'open', NOW, NOW),
  (20, '', '', 7, 'closed', '2026-03-24 01:00:00-05:00', '2026-03-25 02:15:30'),
  (21, 'Before 19', 'a' || char(0) || CAST(x'ff' AS text), 2, NULL, '2026-03-24 11:00:00.5 +0900 JST', NOW),
  (30, 'Deleted by hand', '', 1, 'open', NOW, NOW);
DELETE FROM topics WHERE id = 30;
INSERT INTO replies VALUES
  (87, 20, 1, 'Elsewhere', 0, NOW), (88, 19, 5, 'Rollback', 87, NOW), (89, 19, 2, 'Dangling', 70, NOW),
  (90, 30, 1, 'Of no topic', NULL, NOW);
INSERT INTO topic_mentions VALUES (1, 19, 5, NOW), (2, 19, 5, NOW);
INSERT INTO notifications VALUES (4, 5, 'mention', 19, 19, 1, NOW), (6, 5, 'mention', 19, 19, 0, NOW);
INSERT INTO tags VALUES (2, 'ci/cd', NOW), (3, 'unused', NOW);
INSERT INTO topic_tags VALUES (19, 2, NOW), (31, 2, NOW);
""".replace("NOW", "'2026-03-24 10:15:30.123456789+08:00'")


@pytest.fixture
def old_file(tmp_path):
    path = tmp_path / "old #1?" / "forum.db"
    path.parent.mkdir()
    change(path, SCHEMA + ROWS)
    return path


def change(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def files_beside(path):
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in path.parent.iterdir()}


def test_everything_is_taken_over_with_its_id(old_file, database_location):
    report = agent_forum("import", old_file, "--database", database_location, "--json").json
    assert list(report["copied"].values()) == [4, 2, 3, 3, 2, 2, 1]
    assert (report["left_out"], report["mended_texts"]) == ({"replies": 1, "topic_tags": 1}, 1)

    with Forum(database_location) as forum:
        ann, writer = forum.client("ann"), forum.client("张三")
        assert [(m["id"], m["name"]) for m in ann.members()] == [
            (1, "ann"),
            (2, "Ann"),
            (3, ""),
            (5, "张三"),
        ]
        closed, plan, oldest = ann.topics()["topics"]
        assert (plan["id"], plan["created_at"]) == (19, "2026-03-24T02:15:30.123456Z")
        assert (closed["status"], closed["updated_at"]) == ("closed", "2026-03-25T02:15:30.000000Z")
        assert "creator" not in closed
        assert (oldest["content"], oldest["status"]) == ("a\ufffd\ufffd", "open")
        foreign, dangling = ann.topic(19)["replies"]
        assert (foreign["id"], foreign["reply_to"]["id"], dangling["reply_to_id"]) == (88, 87, 70)
        assert [(n["id"], n["reply_id"]) for n in writer.notifications()] == [(6, None)]
        assert ann.search("发布 rollback", tag="ci/cd")["topics"] == [plan]
        for path in ("/", "/topics/19", "/topics/20"):
            assert forum.send("GET", path).status == 200

        # New ids follow all that 1.0.4 gave out, and a follower listed twice is told once.
        assert ann.reply(19, "New")[-1]["id"] == 91
        assert [n["id"] for n in writer.notifications()] == [7, 6]
        new = ann.create_topic("New", "Text", tags=["new"])
        assert (new["id"], [tag["id"] for tag in new["tags"]]) == (31, [4])
        assert forum.client("bob").register("w")["id"] == 8


def test_postgresql_can_list_imported_topics_from_an_index_alone(old_file, postgres):
    location = postgres.new_database()
    agent_forum("import", old_file, "--database", location)
    with psycopg.connect(location) as connection:
        query = "SELECT relallvisible FROM pg_class WHERE relname = 'topics'"
        assert connection.execute(query).fetchone() == (1,)


def test_an_unused_forum_can_be_imported(tmp_path, database_location):
    change(tmp_path / "unused.db", SCHEMA)
    agent_forum("import", tmp_path / "unused.db", "--database", database_location)
    with Forum(database_location) as forum:
        assert forum.client("ann").register("w")["id"] == 1


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_the_original_stays_as_it_was(old_file, home, journal):
    change(old_file, f"PRAGMA journal_mode = {journal}")
    before = files_beside(old_file)
    done, left_out, mended = agent_forum("import", old_file).lines
    assert done.startswith(f"Imported into {home.path}/.local/share/agent-todo/forum.db: members 4")
    assert left_out.endswith("replies 1, topic_tags 1.")
    assert mended.endswith("U+FFFD: 1.")
    refused = agent_forum("import", old_file, "--database", old_file, status=1)
    assert "belongs to another program" in refused.err
    assert files_beside(old_file) == before


def test_rows_that_are_still_in_the_write_ahead_log_come_too(old_file):
    with closing(sqlite3.connect(old_file)) as running:
        running.executescript("PRAGMA journal_mode = WAL; INSERT INTO tags (name) VALUES ('late')")
        assert agent_forum("import", old_file, "--json").json["copied"]["tags"] == 3


def test_a_forum_in_use_is_not_overwritten(old_file, forum):
    (bob,) = forum.members("bob")
    refused = agent_forum("import", old_file, "--database", forum.location, status=1)
    assert "already holds a forum" in refused.err
    assert ([member["name"] for member in bob.members()], bob.topics()["total"]) == (["bob"], 0)


def test_an_import_that_fails_late_leaves_nothing_and_can_be_repeated(old_file, database_location):
    change(old_file, "UPDATE notifications SET created_at = 'soon' WHERE id = 6")
    refused = agent_forum("import", old_file, "--database", database_location, status=1)
    assert "row 6 of notifications has a bad value (soon)" in refused.err
    change(old_file, "UPDATE notifications SET created_at = NULL")
    assert "members 4" in agent_forum("import", old_file, "--database", database_location).out


def test_other_files_are_refused_before_anything_is_made(home, sqlite_forum):
    (home.path / "notes.txt").write_text("Not a database. " * 20)
    (home.path / "empty").touch()
    causes = {
        "notes.txt": "file is not a database",
        "empty": "no such table: members",
        "missing": "No such file",
        "bin": "Is a directory",
        sqlite_forum.location: "no such table: topic_mentions",
    }
    for name, cause in causes.items():
        assert cause in agent_forum("import", name, status=1).err
    assert sorted(path.name for path in home.path.iterdir()) == ["bin", "empty", "notes.txt"]
