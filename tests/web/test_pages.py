"""What all pages share: the time's zone, and live updates that leave a person's work alone."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Route

from agent_todo_daemon.web.access import Access, Address
from agent_todo_daemon.web.pages import static_files, time_element
from agent_todo_daemon.web.server import WebServer
from tests.support.board import Board
from tests.support.browser import PHONE
from tests.support.forum import in_a_thread


@pytest.mark.parametrize(
    ("zone", "shown"),
    [
        ("UTC", "06:00 UTC"),
        ("Asia/Shanghai", "14:00 UTC+8"),
        ("America/St_Johns", "03:30 UTC-2:30"),
    ],
)
def test_a_time_names_its_zone(zone, shown):
    for moment in (datetime(2026, 7, 1, 6, tzinfo=UTC), "2026-07-01T08:00:00+02:00"):
        assert time_element(moment, ZoneInfo(zone)).striptags() == f"2026-07-01 {shown}"


def test_what_is_no_time_stays_text():
    assert time_element("<soon>", UTC) == "&lt;soon&gt;"


def test_a_long_name_does_not_widen_the_board_on_a_phone(home, page):
    name = "w" * 60
    busy, _ = home.agents(name, f"{name}-2")
    task = busy.add("Title")
    busy("block", task, "--reason", "Why?")
    url = Board(home).url
    page.set_viewport_size(PHONE)
    for path in ("/", f"/agents/{name}", f"/agents/{name}/tasks/{task}"):
        assert page.goto(url + path).ok
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path


@pytest.fixture
def live(page):
    """A live list of questions. Calling this changes them, and waits until the page has heard."""
    questions, polls = ["a", "b"], []

    def draw(_):
        items = "".join(
            f"<li><b>{name}</b><details data-key={name}><summary>More</summary>Text</details>"
            f"<form action=/{name}><textarea name=note></textarea><button>Send</button></form></li>"
            for name in questions
        )
        return HTMLResponse(
            "<script src=/static/live.js defer></script><p id=offline hidden></p>"
            f"<div id=part data-live><ul>{items}</ul></div>",
            headers={"Content-Security-Policy": "default-src 'self'"},
        )

    def next_poll():
        while not polls:
            page.wait_for_timeout(10)

    def change(names):
        questions[:] = names
        polls.pop().fulfill(body="next")
        next_poll()

    app = Starlette(routes=[Route("/", draw), static_files()])
    with in_a_thread(WebServer(app, Access(Address("127.0.0.1", 0)), "test")) as server:
        page.route("**/changes?*", lambda route: polls.append(route))
        page.goto(server.url)
        next_poll()
        yield change
        page.close()


def test_an_update_keeps_typed_text_with_its_own_form_and_the_caret(page, live):
    page.locator("[action='/a'] textarea").fill("For a")
    page.locator("[action='/b'] textarea").fill("For b")
    page.keyboard.press("ArrowLeft")
    live("cba")
    page.keyboard.type("my ")
    expect(page.locator("b")).to_have_text(["c", "b", "a"])
    assert [box.input_value() for box in page.locator("textarea").all()] == [
        "",
        "For my b",
        "For a",
    ]


def test_an_update_keeps_the_focus_and_what_is_open(page, live):
    page.locator("[data-key=a] summary").click()
    page.locator("[action='/b'] button").focus()
    live("cab")
    expect(page.locator("b")).to_have_text(["c", "a", "b"])
    expect(page.locator("[action='/b'] button")).to_be_focused()
    expect(page.locator("details[open]")).to_have_attribute("data-key", "a")
    live("ca")
    expect(page.locator("#part")).to_be_focused()


def test_typed_text_stays_when_its_form_is_gone(page, live):
    box = page.locator("[action='/b'] textarea")
    box.fill("Too late")
    live("a")
    expect(box).to_have_value("Too late")
    box.clear()
    live("a")
    expect(page.locator("b")).to_have_text(["a"])
