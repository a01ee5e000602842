"""Answering an agent on the board. No typed text is lost, whatever happens meanwhile."""

import pytest
from playwright.sync_api import expect

from tests.support.board import Board
from tests.support.browser import press
from tests.support.home import wait_for, write

expect.set_options(timeout=20_000)
ANSWER = "The blog.\nKeep it short."


def ask(ws, title="Announce", question="Where?"):
    task = ws.add(title)
    ws("block", task, "--reason", question)
    return task


def notes(ws, task):
    return [(e["event"], e["note"]) for e in ws.show(task)["history"] if e.get("note") == ANSWER]


@pytest.fixture
def typing(home, page):
    """An agent and its question, to which an answer has been typed on the front page."""
    (ws,) = home.agents("main")
    task = ask(ws)
    page.goto(Board(home, defaults={"wake": "off"}).url)
    page.get_by_label("Your answer").fill(ANSWER)
    return ws, task


def test_a_question_is_markdown_and_its_answer_reaches_the_brief(home, page):
    (ws,) = home.agents("main")
    task = ask(ws, question="Where?\n\n- the **blog**\n- the newsletter")
    url = Board(home).url
    for path in (f"/agents/main/tasks/{task}", "/agents/main", "/"):
        page.goto(url + path)
        expect(page.locator(".question li")).to_have_text(["the blog", "the newsletter"])
        shown = page.locator("main").inner_text()
        assert ("\\n" in shown, "agent-todo" in shown) == (False, False)
    page.get_by_label("Your answer").fill(ANSWER)
    page.get_by_label("Your answer").press("Control+Enter")
    expect(page.locator("#said")).to_have_text("Your answer was sent.")
    assert notes(ws, task) == [("unblocked", ANSWER)]
    wait_for(lambda: "Keep it short." in ws.inbox)
    page.goto(f"{url}/agents/main/tasks/{task}")
    expect(page.get_by_label("A note for the agent")).to_be_empty()


def test_sending_one_answer_keeps_the_draft_of_another(typing, page):
    ws, task = typing
    second = ask(ws, "Deploy")
    expect(page.locator(".asking")).to_have_count(2)
    expect(page.locator(f"[data-key$='{task}'] textarea")).to_be_focused()
    page.locator(f"[data-key$='{second}'] textarea").fill("To staging")
    page.locator(f"[data-key$='{second}'] button").click()
    expect(page.locator("#said")).to_be_visible()
    expect(page.get_by_label("Your answer")).to_have_value(ANSWER)
    page.locator("#needs .headline").click()
    expect(page.locator("#steer textarea")).to_have_value(ANSWER)


@pytest.mark.parametrize(("starts", "said"), [(False, "when it starts"), (True, "a later attempt")])
def test_an_answer_to_a_task_that_was_unblocked_becomes_a_note(typing, page, starts, said):
    ws, task = typing
    ws("unblock", task)
    if starts:
        ws("start")
    expect(page.locator("#fleet .lines .badge")).to_have_text("Running" if starts else "Claimed")
    press(page, "Send answer")
    expect(page.locator("#said")).to_contain_text("no longer blocked")
    expect(page.locator("#said")).to_contain_text(said)
    assert notes(ws, task) == [("note", ANSWER)]


def test_an_answer_to_a_cancelled_task_comes_back_and_can_reopen_it(typing, page):
    ws, task = typing
    ws("cancel", task)
    press(page, "Send answer")
    expect(page.get_by_role("alert")).to_contain_text("cancelled meanwhile")
    ws.add("Follows", "--parent-id", task)
    expect(page.locator("#steps")).to_contain_text("Follows")
    expect(page.locator("#steer textarea")).to_have_value(ANSWER)
    press(page, "Reopen")
    assert notes(ws, task) == [("reopened", ANSWER)]


def test_an_answer_is_not_given_to_a_question_that_was_not_seen(typing, page):
    ws, task = typing
    ws("unblock", task)
    ws("block", task, "--reason", "May I delete the old posts?")
    press(page, "Send answer")
    expect(page.get_by_role("alert")).to_contain_text("another reason")
    expect(page.locator(".question")).to_have_text("May I delete the old posts?")
    assert ws.status_of(task) == "blocked"
    press(page, "Send answer")
    assert notes(ws, task) == [("unblocked", ANSWER)]


def test_an_answer_comes_back_from_a_damaged_queue(typing, page):
    write(typing[0].tasks_file, "{")
    press(page, "Send answer")
    expect(page.get_by_role("alert")).to_contain_text("is damaged")
    expect(page.get_by_label("What you typed")).to_have_value(ANSWER)


def test_a_blocked_hand_off_is_answered_on_the_senders_page(home, page):
    coder, reviewer = home.agents("coder", "reviewer")
    task = coder("dispatch", "Review", "--to-agent", "reviewer", "--json").json["id"]
    reviewer("block", task, "--reason", "Which branch?")
    page.goto(f"{Board(home).url}/agents/coder/tasks/{task}")
    expect(page.locator(".question")).to_have_text("Which branch?")
    page.get_by_label("Your answer").fill(ANSWER)
    press(page, "Send answer")
    assert notes(reviewer, task) == [("unblocked", ANSWER)]
    expect(page.locator(".question")).to_have_count(0)


def test_a_hand_off_that_is_blocked_on_another_machine_is_answered_once(home, page):
    (ws,) = home.agents("main")
    far = {"delegated_to": "ops@far", "relayed": True, "delivered": "offered"}
    asks = {"status": "blocked", "delegated_status": "blocked", "result": "Where?"}
    ws.store({"id": "far-task", "title": "Announce"} | far | asks)
    page.goto(Board(home).url)
    page.get_by_label("Your answer").fill(ANSWER)
    press(page, "Send answer")
    assert notes(ws, "far-task") == [("answered", ANSWER)]
    expect(page.locator("#needs")).to_have_text("Nothing needs a person.")
    page.get_by_role("link", name="Announce").click()
    expect(page.locator("#why")).to_have_text("an answer is on its way to ops@far")


def test_held_tasks_and_those_out_of_attempts_are_freed(home, page):
    (ws,) = home.agents("main")
    spent = [ws.add(title, "--max-attempts", "1") for title in ("One", "Two")]
    for task in spent:
        ws("start", task)
        ws("fail", task)
    held, question = ws.add("Held", "--hold"), ask(ws)
    page.goto(f"{Board(home).url}/agents/main")
    press(page, "Retry all")
    press(page, "Let it start")
    blocked = [task for task in (*spent, held, question) if ws.status_of(task) == "blocked"]
    assert blocked == [question]
