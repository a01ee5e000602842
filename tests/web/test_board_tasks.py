"""A task's page on the board: what it shows, and editing, moving, skipping and cancelling."""

from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.support.archive import finished, write_archive
from tests.support.board import Board
from tests.support.browser import press
from tests.support.home import wait_for

expect.set_options(timeout=20_000)
DAILY = ("--repeat", "every day at 9am")


def open_ids(ws):
    return [task["id"] for task in ws.stored if task["status"] not in ("done", "cancelled")]


def test_a_note_is_sent_by_itself_and_reaches_the_brief(home, page):
    (ws,) = home.agents("main")
    first = ws.add("First")
    second = ws.add("Second", "--depends-on", first)
    page.goto(f"{Board(home).url}/agents/main/tasks/{second[:8]}")
    page.get_by_label("A note for the agent").fill("It is in the vault")
    press(page, "Add note")
    expect(page.locator("#history li").first).to_contain_text("It is in the vault")
    expect(page.locator("#brief")).to_contain_text(f"id: {second}")
    page.locator("#depends_on a").click()
    expect(page.locator("#needed_by a")).to_have_text("Second")
    ws("done", first)
    wait_for(lambda: "It is in the vault" in ws.inbox)


def test_a_finished_task_has_its_instructions_result_runs_and_links(home, page):
    coder, reviewer = home.agents("coder", "reviewer")
    reply = "echo '**Approved** <script>x</script>'; echo TASK_DONE"
    url = Board(home, agents={"reviewer": {"run": ["sh", "-c", reply]}}).url
    flags = ("--to-agent", "reviewer", "--next-action", "Read `session.py`", "--json")
    task = coder("dispatch", "Review", *flags).json["id"]
    wait_for(lambda: len(coder.stored) == 2)
    page.goto(f"{url}/agents/coder/tasks/{task}")
    page.locator("#follow_ups a").click()
    expect(page.locator("h1")).to_have_text("reviewer finished: Review")
    page.locator("#follows_up a").click()
    expect(page.locator("#runs li")).to_have_count(1)
    page.locator("#handed_to a").click()
    expect(page.locator("#handed_by a")).to_contain_text("coder")
    expect(page.locator("#instructions code")).to_have_text("session.py")
    expect(page.locator("#result strong")).to_have_text("Approved")
    expect(page.locator("#result")).to_contain_text("<script>x</script>")
    expect(page.locator("#runs li")).to_contain_text(["no tokens reported"])
    page.get_by_label("What is still to be done?").fill("The tests too")
    press(page, "Reopen")
    expect(page.locator("#runs li")).to_have_count(2)
    assert "The tests too" in [entry.get("note") for entry in reviewer.show(task)["history"]]


def test_an_agents_markdown_shows_its_signs_nowhere(home, page):
    (ws,) = home.agents("main")
    task = ws.add("Ship")
    ws("block", task, "--reason", "**注意：**which `branch`?")
    ws("unblock", task)
    ws("done", task, "--note", "## Shipped\n\n- **all** of <it>")
    url = Board(home).url
    page.goto(f"{url}/agents/main")
    expect(page.locator("#finished .found")).to_have_text("Shipped all of <it>")
    page.goto(f"{url}/activity")
    expect(page.locator("#events .words")).to_have_text(
        ["Shipped all of <it>", "注意：which branch?"]
    )
    page.goto(f"{url}/agents/main/tasks/{task}")
    expect(page.locator("#history code")).to_have_text("branch")


def test_each_failed_run_shows_its_last_words(home, page):
    (ws,) = home.agents("main")
    settings = {"run": ["sh", "-c", "echo Disk full at __a__; echo TASK_FAILED"], "max_attempts": 1}
    page.goto(f"{Board(home, agents={'main': settings}).url}/agents/main/tasks/{ws.add('Ship')}")
    expect(page.locator(".question")).to_contain_text("Disk full")
    expect(page.locator("#runs .words")).to_contain_text("Disk full")
    expect(page.locator("#history p.words")).to_have_text("Disk full at __a__")


def test_an_edit_changes_only_what_was_typed_and_a_refused_one_comes_back(home, page):
    (ws,) = home.agents("main")
    task = ws.add("Report", *DAILY, "--deadline", "2h", "--next-action", "\nOne\nTwo")
    ws("edit", task, "--not-before", "2090-01-01 10:00:30")
    before = ws.show(task)
    page.goto(f"{Board(home).url}/agents/main/tasks/{task}")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Title").fill("Daily report")
    page.get_by_label("Deadline").fill("whenever")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("whenever")
    page.get_by_label("Deadline").fill("2h")
    page.get_by_label("Priority").select_option("High")
    press(page, "Save")
    expect(page.locator("h1")).to_have_text("Daily report")
    changed = {name for name, value in ws.show(task).items() if value != before.get(name)}
    assert changed - {"history", "revision", "updated_at"} == {"title", "priority"}


def test_links_follow_steps_into_the_archive(home, page):
    (ws,) = home.agents("main")
    plan = finished(0, datetime.now(UTC))
    old, newer = (finished(n, datetime.now(UTC), parent_id=plan["id"]) for n in (1, 2))
    write_archive(ws, [old])
    ws.store(plan, newer)
    page.goto(f"{Board(home).url}/agents/main/tasks/{plan['id']}")
    expect(page.locator("#steps a")).to_have_text(["Job 1", "Job 2"])
    write_archive(ws, [old, newer])
    ws.store(plan)
    page.reload()
    page.get_by_role("link", name="Job 2").click()
    expect(page.locator("#plan a")).to_have_text("Job 0")


def test_a_task_is_moved(home, page):
    coder, ops = home.agents("coder", "ops")
    task = coder.add("Deploy")
    url = Board(home).url
    page.goto(f"{url}/agents/coder/tasks/{task}")
    page.get_by_label("Move to").select_option("ops")
    press(page, "Move")
    expect(page).to_have_url(f"{url}/agents/ops/tasks/{task}")
    assert (open_ids(ops), coder.show(task)["delegated_to"]) == ([task], "ops")


def test_cancel_says_what_it_ends_and_asks(home, page):
    (ws,) = home.agents("main")
    plan = ws("plan", "Release", "--steps", "build; test", "--json").json["id"]
    after = ws.add("Announce", "--depends-on", plan)
    board = Board(home)
    address = f"/agents/main/tasks/{plan}"
    assert "Cancel this task?" in board.post(address, "do=cancel").text
    page.goto(board.url + address)
    page.get_by_role("link", name="Cancel").click()
    expect(page.locator("#steps a")).to_contain_text(["build", "test"])
    expect(page.locator("#dependants a")).to_have_text(["Announce"])
    page.get_by_role("link", name="Keep it").click()
    assert len(open_ids(ws)) == 4
    page.get_by_role("link", name="Cancel").click()
    page.get_by_label("Why?").fill("Not this week")
    press(page, "Cancel task")
    expect(page.locator("#result")).to_contain_text("Not this week")
    assert open_ids(ws) == [after]


def test_a_series_is_skipped_or_ended_and_a_late_click_spares_the_next_occurrence(home, page):
    (ws,) = home.agents("main")
    first = ws.add("Report", *DAILY)
    url = Board(home).url
    page.goto(f"{url}/agents/main/tasks/{first}")
    press(page, "Skip this occurrence")
    expect(page.locator("#last_occurrence .badge")).to_have_text("Cancelled")
    for button in ("End the series", "Skip this occurrence"):
        (seen,) = open_ids(ws)
        page.goto(f"{url}/agents/main/tasks/{seen}?step=cancel")
        expect(page.locator("#confirm")).to_contain_text("This ends the whole series")
        ws("done", seen)
        following = open_ids(ws)
        press(page, button)
        expect(page.get_by_role("alert")).to_contain_text("finished meanwhile")
        assert open_ids(ws) == following != []
    page.locator("#next_occurrence a").click()
    page.get_by_role("link", name="Cancel").click()
    press(page, "End the series")
    assert open_ids(ws) == []


def test_the_receivers_page_knows_that_a_hand_off_repeats(home, page):
    coder, ops = home.agents("coder", "ops")
    task = coder("dispatch", "Back up", "--to-agent", "ops", *DAILY, "--json").json["id"]
    page.goto(f"{Board(home).url}/agents/ops/tasks/{task}?step=cancel")
    expect(page.locator("#confirm")).to_contain_text("This ends the whole series")
    page.get_by_label("Why?").fill("The disk is being replaced")
    press(page, "Skip this occurrence")
    assert (ops.status_of(task), len(open_ids(ops))) == ("cancelled", 1)
    assert "The disk is being replaced" in coder("show", task).out
