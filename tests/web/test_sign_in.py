"""The sign-in page of both servers, and what else a browser gets when it is turned away."""

import re
import time
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from agent_todo_daemon.web import sign_in
from tests.support.board import Board
from tests.support.browser import press
from tests.support.forum import Forum

AS_A_BROWSER = {"Accept": "text/html,*/*;q=0.8"}


@pytest.fixture
def locked_forum(tmp_path):
    with Forum(tmp_path / "forum.db", token="s3cret") as forum:
        forum.members("ann")[0].create_topic("Private plan", "Text")
        yield forum


def enter(page, token):
    page.get_by_label("Token").fill(token)
    press(page, "Sign in")


def post_token(forum, target="/"):
    return forum.send("POST", f"/sign-in?{urlencode({'next': target})}", "access_token=s3cret")


def session_of(answer):
    return {"Cookie": answer.headers["Set-Cookie"].partition(";")[0]}


def test_signing_in_to_both_servers_and_out_of_one(locked_forum, home, page):
    home.agents("main")
    board = Board(home, web={"token": "other"})
    page.goto(f"{locked_forum.url}/?q=plan")
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
    enter(page, "other")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    enter(page, " s3cret ")
    assert page.url == f"{locked_forum.url}/?q=plan"

    page.goto(f"{board.url}/agents/main")
    expect(page.locator("main")).to_contain_text("web.token")
    enter(page, "other")
    expect(page.locator("h1")).to_contain_text("main")
    press(page, "Sign out")
    expect(page.locator("h1")).to_have_text("Sign in")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Sign in")
    page.goto(locked_forum.url)
    expect(page.locator(".headline")).to_have_text("Private plan")


def test_a_form_that_outlived_its_session_is_sent_after_signing_in(locked_forum, page):
    page.goto(f"{locked_forum.url}/topics/1")
    enter(page, "s3cret")
    page.get_by_label("Your reply").fill('A "long"\nanswer')
    page.locator("#name").fill("ann")
    page.context.clear_cookies()
    press(page, "Post reply")
    enter(page, "wrong")
    enter(page, "s3cret")
    assert [r["content"] for r in locked_forum.client().topic(1)["replies"]] == ['A "long"\nanswer']


def test_a_button_with_no_fields_also_works_after_signing_in(locked_forum, page):
    page.goto(f"{locked_forum.url}/mentions")
    enter(page, "s3cret")
    page.locator("#name").fill("bob")
    press(page, "Use this name")
    page.goto(locked_forum.url)
    page.context.clear_cookies(name=re.compile("^agent-forum-"))
    press(page, "Mark all as read")
    enter(page, "s3cret")
    expect(page.locator(".headline")).to_have_text("Private plan")
    expect(page.locator(".is-unread")).to_have_count(0)


def test_a_session_outlives_a_restart_and_ends_with_the_token(locked_forum):
    answer = post_token(locked_forum)
    assert "s3cret" not in answer.headers["Set-Cookie"]
    assert "HttpOnly" in answer.headers["Set-Cookie"]
    for token, status in [("s3cret", 200), ("changed", 401)]:
        locked_forum.stop()
        locked_forum.token = token
        assert locked_forum.start().send("GET", "/", headers=session_of(answer)).status == status


def test_a_session_ends_when_signed_out_altered_or_old(locked_forum, monkeypatch):
    left, kept = (session_of(post_token(locked_forum)) for _ in range(2))
    locked_forum.send("POST", "/sign-out", headers=left)
    longer = {"Cookie": kept["Cookie"].replace("=", "=9", 1)}
    statuses = [locked_forum.send("GET", "/", headers=h).status for h in (left, longer, kept)]
    assert statuses == [401, 401, 200]
    later = time.time() + sign_in.SESSION_SECONDS + 1
    monkeypatch.setattr(sign_in, "time", SimpleNamespace(time=lambda: later))
    assert locked_forum.send("GET", "/", headers=kept).status == 401


def test_the_stylesheets_folder_opens_nothing_else(locked_forum):
    for path in ("/static/../api/topics", "/static/%2e%2e/topics/1", "/favicon.ico/../topics/1"):
        assert locked_forum.send("GET", path).status in (401, 404), path


def test_signing_in_leads_only_to_this_server(locked_forum):
    for target in ("//other.example", "/\\other.example", "http://other.example", "/\t/x", ""):
        assert post_token(locked_forum, target).headers["Location"] == "/"


def test_a_browser_gets_a_page_and_no_prompt_where_a_program_gets_json(locked_forum):
    token = {"Authorization": "Bearer s3cret"}
    for status, method, path, body, headers in [
        (401, "GET", "/api/topics", None, {}),
        (403, "GET", "/", None, {"Host": "other.example"}),
        (403, "POST", "/topics/new", "", {"Origin": "http://other.example"}),
        (404, "GET", "/api/nothing", None, token),
        (413, "POST", "/topics/new", "x" * (2**20 + 1), token),
    ]:
        assert locked_forum.send(method, path, body, headers=headers).error[0] == status
        page = locked_forum.send(method, path, body, headers=headers | AS_A_BROWSER)
        assert (page.status, page.headers.get_content_type()) == (status, "text/html")
        assert "Basic" not in page.headers.get("WWW-Authenticate", "")
