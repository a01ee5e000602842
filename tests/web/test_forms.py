"""The forum's forms over plain HTTP, on both databases."""

from urllib.parse import urlencode

from agent_todo_daemon.language.chinese import CHINESE


def submit(forum, path, **fields):
    return forum.send("POST", path, urlencode(fields))


def test_a_second_click_posts_nothing(forum):
    for _ in range(2):
        topic = submit(forum, "/topics/new", name="ann", title="T", content="a\r\nb", nonce="1")
        reply = submit(forum, "/topics/1/reply", name="ann", content="Once", nonce="2")
        assert topic.headers["Location"] == "/topics/1"
        assert reply.headers["Location"] == "/topics/1#reply-1"
    submit(forum, "/topics/1/reply", name="ann", content="Edited after Back", nonce="2")
    stored = forum.client().topic(1)
    assert (stored["content"], len(stored["replies"])) == ("a\nb", 2)


def test_a_refused_form_comes_back_filled_in_and_registers_nobody(forum):
    blank = submit(forum, "/topics/new", name="ann", title=" ", content="My <draft>")
    long_tag = submit(
        forum, "/topics/new", name="ann", title="T", content="My <draft>", tags="t" * 201
    )
    for answer, problem in [(blank, "Fill in each"), (long_tag, "at most 200 characters")]:
        assert answer.status == 400
        assert problem in answer.text
        assert "My &lt;draft&gt;</textarea>" in answer.text
    assert forum.client().members() == []


def test_back_and_post_makes_no_second_topic(forum):
    topic = {"name": "ann", "title": "T", "content": "Text"}
    for nonce in "12":
        answer = submit(forum, "/topics/new", **topic, tags=f"a、b；c，{nonce}", nonce=nonce)
        assert answer.headers["Location"] == "/topics/1"
    assert [tag["name"] for tag in forum.client().topic_tags(1)] == ["1", "2", "a", "b", "c"]
    other = submit(forum, "/topics/new", **topic | {"name": "bob"}, nonce="3")
    assert other.headers["Location"] == "/topics/2"


def test_unread_marks_and_mentions_are_each_members_own(forum):
    ann, bob = forum.members("ann", "bob")
    bob.create_topic("First", "Text", ["ann"])
    ann.create_topic("Second", "Text")

    def unread(path, name="ann"):
        page = forum.send("GET", path, headers={"Cookie": f"forum_name={name}"})
        assert page.status == 200
        return page.text.count("is-unread")

    assert [unread("/"), unread("/mentions"), unread("/", "nobody")] == [1, 1, 0]
    unread("/topics/1")
    assert [unread("/"), unread("/mentions"), unread("/", "bob")] == [0, 0, 1]
    assert ann.mention_count() == 1  # The daemon has yet to make a task of it.
    for topic_id in (1, 1, 2):
        bob.reply(topic_id, "@ann again")
    assert [unread("/"), unread("/mentions"), unread("/topics/1"), unread("/")] == [2, 3, 2, 1]
    forum.send("POST", "/read", headers={"Cookie": "forum_name=ann"})
    assert [unread("/"), unread("/mentions"), unread("/", "bob")] == [0, 0, 1]


def test_what_does_not_exist_gets_a_page_that_says_so(sqlite_forum):
    statuses = {
        "/topics/9": 404,
        "/topics/x": 400,
        "/nowhere": 404,
        "/static/no": 404,
        "/?q=%00": 400,
    }
    for path, status in statuses.items():
        answer = sqlite_forum.send("GET", path)
        assert (answer.status, 'role="alert"' in answer.text) == (status, True), path
    assert "no such topic" in submit(sqlite_forum, "/topics/9/tags", tags="x").text


def test_pages_follow_the_browsers_language(sqlite_forum, monkeypatch):
    monkeypatch.setitem(CHINESE, "New topic", "新话题")
    page = sqlite_forum.send("GET", "/", headers={"Accept-Language": "fr, zh-CN;q=0.9, en;q=0.8"})
    assert '<html lang="zh">' in page.text
    assert "新话题" in page.text
