"""The board's front page and an agent's page, and how every page fits a phone."""

from playwright.sync_api import expect

from tests.support.board import Board
from tests.support.browser import PHONE, press
from tests.support.gateway import StandInGateway
from tests.support.home import wait_for, write
from tests.support.script import Refuse, Say, Stall

expect.set_options(timeout=20_000)
MARKUP = "<img src=x onerror=alert(1)> <b>bold</b>"


def test_the_fleet_is_live_with_what_needs_a_person_on_top(home, page):
    coder, ops, _ = home.agents("coder", "ops", "idle")
    board = Board(home)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(board.url)
    expect(page.locator("#needs")).to_have_text("Nothing needs a person.")
    coder.add("Fix it")
    stuck = ops.add(MARKUP)
    ops("block", stuck, "--reason", MARKUP)
    expect(page.locator("#needs .headline")).to_have_text(MARKUP)
    expect(page.locator("#fleet article")).to_contain_text(["ops", "Fix it"])
    assert page.locator("main img, main b").count() == 0
    press(page, "Send answer")
    expect(page.locator("#needs")).to_have_text("Nothing needs a person.")
    assert ops.status_of(stuck) != "blocked"
    assert all(url.startswith(board.url) for url in requested)
    board.daemon.stop()
    expect(page.get_by_text("The daemon does not answer")).to_be_visible()


def test_no_pile_of_overdue_or_blocked_tasks_hides_a_question(home, page):
    busy, other = home.agents("busy", "other")
    late = {"title": "Late", "deadline": "2020-01-01T00:00:00+00:00"}
    stuck = {"title": "Stuck", "status": "blocked", "blocked_reason": "Why?"}
    busy.store(*({"id": f"task-{n}"} | (late if n < 55 else stuck) for n in range(110)))
    other("block", other.add("Announce"), "--reason", "Blog or newsletter?")
    page.goto(Board(home).url)
    expect(page.get_by_text("Blog or newsletter?")).to_be_in_viewport()
    page.locator("#needs").get_by_role("link", name="more").click()
    expect(page.locator("#needs .headline")).to_have_count(111)


def test_adding_pausing_and_resuming(home, page):
    (ws,) = home.agents("main")
    page.goto(f"{Board(home).url}/agents/main")
    page.get_by_label("What is to be done?").fill("写周报")
    press(page, "Pause")
    page.get_by_text("Details").click()
    page.get_by_label("Deadline").fill("whenever")
    ws.add("From elsewhere")
    expect(page.locator("#pending")).to_contain_text("the agent is paused")
    expect(page.get_by_label("Deadline")).to_be_focused()
    page.get_by_label("Priority").select_option("Urgent")
    press(page, "Add task")
    expect(page.get_by_role("alert")).to_contain_text("whenever")
    page.get_by_label("Deadline").fill("tomorrow")
    press(page, "Add task")
    expect(page.locator("#pending .headline")).to_have_text(["写周报", "From elsewhere"])
    expect(page.get_by_label("What is to be done?")).to_be_empty()
    press(page, "Resume")
    wait_for(lambda: "priority: urgent" in ws.inbox)


def test_times_are_read_and_shown_in_the_zone_of_the_settings(home, page, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    (ws,) = home.agents("main")
    board = Board(home, timezone="Asia/Shanghai", defaults={"checks": {"tests": ["sh"]}})
    page.goto(f"{board.url}/agents/main")
    page.get_by_label("What is to be done?").fill("Report")
    page.get_by_text("Details").click()
    expect(page.locator("#add")).to_contain_text("Times are in Asia/Shanghai (UTC+8).")
    page.get_by_label("Start time").fill("2090-03-24")
    page.get_by_label("Repeat").fill("every day at 14:00")
    page.get_by_label("Deadline").fill("2h")
    page.get_by_label("Must pass").select_option("tests")
    press(page, "Add task")
    (task,) = ws.stored
    assert task["not_before"] == "2090-03-24T14:00:00+08:00"
    ws.amend(task["id"], not_before="2090-03-24T06:00:00+00:00")
    page.reload()
    expect(page.locator("#scheduled")).to_contain_text("not due until 2090-03-24 14:00 UTC+8")
    expect(page.locator("#scheduled")).to_contain_text("Deadline 2090-03-24 16:00 UTC+8")
    page.get_by_role("link", name="Report").click()
    expect(page.locator("#checks code")).to_have_text("tests")


def test_damaged_claimed_and_disabled_read_as_what_they_are(home, page):
    damaged, claimed, disabled = home.agents("damaged", "claimed", "disabled")
    write(damaged.tasks_file, "{")
    claimed.add()
    task = disabled.add()
    url = Board(home, defaults={"wake": "off"}, agents={"disabled": {"enabled": False}}).url
    page.goto(url)
    expect(page.locator("#needs li")).to_contain_text(["is damaged"])
    expect(page.locator("#needs li")).to_have_count(1)
    expect(page.get_by_text("With nothing to do")).to_have_count(0)
    expect(page.locator("#fleet .lines .badge")).to_have_text(["Claimed", "Pending"])
    page.goto(f"{url}/agents/damaged")
    expect(page.locator("#tasks")).to_contain_text("cannot be shown until its queue is repaired")
    page.goto(f"{url}/agents/disabled/tasks/{task}")
    expect(page.locator("#why")).to_have_text("the agent is disabled in the settings")


def test_an_outage_a_run_a_wait_and_a_spent_budget_are_told(home, page):
    with StandInGateway(home) as gateway:
        (ops,) = gateway.agents("ops")
        gateway.script(Refuse(401, "Bad key"))
        url = Board(home, defaults={"max_tokens_per_day": 2000}).url
        task = ops.add("Deploy")
        page.goto(f"{url}/agents/ops")
        expect(page.locator("#agent")).to_contain_text("the provider refuses: 401 Bad key")
        stall = Stall(Say("The backup runs.\nTASK_WAIT --for-file backup.done", 1200))
        gateway.script(stall, Say("TASK_DONE", 900))
        press(page, "Try again")
        page.goto(url)
        expect(page.locator("#fleet .why")).to_contain_text("running for")
        stall.release()
        expect(page.locator("#fleet .why")).to_have_text("waiting until backup.done exists")
        expect(page.locator("#fleet")).to_contain_text("Today: 1,200 tokens")
        page.get_by_role("link", name="Deploy").click()
        press(page, "Stop waiting")
        expect(page.locator("#runs h2")).to_contain_text("2,100 tokens")
        runs = page.locator("#runs li")
        expect(runs.locator(".badge")).to_contain_text(["Done", "Waiting"])
        expect(runs.nth(1)).to_contain_text("The backup runs.")
        expect(runs.nth(1)).to_contain_text(ops.show(task)["runs"][-1]["session"])
        page.goto(url)
        expect(page.locator("#needs")).to_contain_text("budget is spent (2,100 of 2,000)")


def test_a_task_says_when_the_hourly_cap_lets_it_start(home, page):
    (ws,) = home.agents("main")
    url = Board(home, defaults={"wake": ["sh", "-c", ":"], "max_wakes_per_hour": 1}).url
    ws.add()
    page.goto(url)
    expect(page.locator("#fleet .why")).to_contain_text(
        "reached max_wakes_per_hour, and waits until"
    )


def test_every_page_of_fifty_agents_fits_a_phone_and_speaks_chinese(home, browser):
    long = "w" * 60
    first, *others = home.agents(long, *(f"agent-{number}" for number in range(49)))
    title = "长标题" * 100 + "x" * 200
    for ws in others[:8]:
        ws.add(title)
    task = first.add(title, "--priority", "urgent", "--repeat", "every day at 9am", "--tags", long)
    first("block", task, "--reason", "y" * 300)
    record = others[0]("dispatch", title, "--to-agent", long, "--json").json["id"]
    url = Board(home).url
    own, handed = f"/agents/{long}/tasks/{task}", f"/agents/agent-0/tasks/{record}"
    with browser.new_context(viewport=PHONE, locale="zh-CN") as context:
        page = context.new_page()
        steps = (f"{own}?step=edit", f"{own}?step=cancel")
        for path in (*steps, handed, f"/agents/{long}", "/activity", "/nothing", "/"):
            page.goto(url + path)
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
        assert (page.locator("#fleet article").count(), page.locator("nav .chip").count()) == (
            9,
            41,
        )
        expect(page.locator("#needs h2")).to_contain_text("需要人处理")
        expect(page.locator("#needs .facts")).to_contain_text("紧急")
        expect(page.locator("#needs .facts")).to_contain_text("每天")
        assert page.locator("#needs .facts").inner_text().endswith(("秒前", "分钟前"))
        page.goto(url + own)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        expect(page.locator("#history .badge")).to_have_text(["受阻", "已添加"])
