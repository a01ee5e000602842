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
    for answer, problem in [(blank, "Fill in each"), (long_tag, "tag is longer")]:
        assert answer.status == 400
        assert problem in answer.text
        assert "My &lt;draft&gt;</textarea>" in answer.text
    assert forum.client().members() == []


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
