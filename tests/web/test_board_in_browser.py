from playwright.sync_api import expect

from tests.support.board import Board
from tests.support.browser import PHONE
from tests.support.home import wait_for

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
    page.get_by_role("button", name="Unblock").click()
    expect(page.locator("#needs")).to_have_text("Nothing needs a person.")
    assert ops.status_of(stuck) != "blocked"
    assert all(url.startswith(board.url) for url in requested)
    board.daemon.stop()
    expect(page.get_by_text("The daemon does not answer")).to_be_visible()


def test_adding_pausing_and_resuming(home, page):
    (ws,) = home.agents("main")
    page.goto(f"{Board(home).url}/agents/main")
    page.get_by_role("button", name="Pause").click()
    page.get_by_label("What is to be done?").fill("写周报")
    ws.add("From elsewhere")
    expect(page.locator("#pending")).to_contain_text("From elsewhere")
    page.get_by_text("Details").click()
    page.get_by_label("Deadline").fill("whenever")
    page.get_by_label("Priority").select_option("urgent")
    page.get_by_role("button", name="Add task").click()
    expect(page.get_by_role("alert")).to_contain_text("whenever")
    page.get_by_label("Deadline").fill("tomorrow")
    page.get_by_role("button", name="Add task").click()
    expect(page.locator("#pending .headline")).to_have_text(["写周报", "From elsewhere"])
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#running")).to_contain_text("写周报")
    wait_for(lambda: "priority: urgent" in ws.inbox)


def test_a_task_has_its_brief_history_and_dependencies_and_can_be_steered(home, page):
    (ws,) = home.agents("main")
    first = ws.add("First")
    second = ws.add("Second", "--depends-on", first)
    ws("block", first, "--reason", "No key")
    page.goto(f"{Board(home).url}/agents/main/tasks/{second[:8]}")
    expect(page.locator("#brief")).to_contain_text(f"id: {second}")
    page.get_by_label("A note for the agent").press("Enter")
    page.locator("#depends_on a").click()
    assert ws.status_of(second) == "pending"
    expect(page.locator("#history li").first).to_contain_text("No key")
    page.get_by_label("A note for the agent").fill("It is in the vault")
    page.get_by_role("button", name="Unblock").click()
    wait_for(lambda: "It is in the vault" in ws.inbox)
    page.get_by_role("link", name="Second").click()
    page.get_by_role("button", name="Cancel task").click()
    expect(page.locator("#finished")).to_contain_text("Second")


def test_fifty_agents_fit_a_phone_in_chinese(home, browser):
    workspaces = home.agents(*(f"agent-{number}" for number in range(50)))
    tasks = [ws.add("长标题" * 100 + "x" * 200) for ws in workspaces[:10]]
    workspaces[0]("block", tasks[0], "--reason", "y" * 300)
    url = Board(home).url
    with browser.new_context(viewport=PHONE, locale="zh-CN") as context:
        page = context.new_page()
        for path in (f"/agents/agent-0/tasks/{tasks[0]}", "/agents/agent-0", "/"):
            page.goto(url + path)
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert (page.locator("article").count(), page.locator("nav .chip").count()) == (10, 40)
        expect(page.locator("#needs h2")).to_contain_text("需要人处理")
