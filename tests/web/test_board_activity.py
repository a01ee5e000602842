"""The board's activity page."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.archive import finished, write_archive
from tests.support.board import Board
from tests.support.browser import press

expect.set_options(timeout=20_000)


def test_every_finished_task_is_reached_by_paging_and_opens(home, page):
    (ws,) = home.agents("main")
    start = datetime(2024, 1, 1, tzinfo=UTC)
    write_archive(ws, [finished(n, start + timedelta(days=n)) for n in range(110)])
    ws("done", ws.add("Today's"))
    page.goto(f"{Board(home, timezone='UTC').url}/agents/main")
    page.get_by_role("link", name="All finished tasks").click()
    titles = []
    for count in (50, 50, 11):
        expect(page.locator("#events .headline")).to_have_count(count)
        titles += page.locator("#events .headline").all_inner_texts()
        if count == 50:
            with page.expect_navigation():
                page.get_by_role("link", name="Older").click()
    assert titles == ["Today's", *(f"Job {n}" for n in reversed(range(110)))]
    expect(page.get_by_role("link", name="Older")).to_have_count(0)
    expect(page.locator("#events time").last).to_have_text("2024-01-01 00:00 UTC")
    page.get_by_role("link", name="Job 0").click()
    expect(page.locator("#result")).to_contain_text("Fine")


def test_search_dates_and_the_chart_go_by_the_days_of_the_settings_zone(home, page):
    coder, ops = home.agents("coder", "ops")
    evening = datetime(2026, 3, 1, 17, tzinfo=UTC)  # The next day in Shanghai.
    write_archive(
        coder, [finished(1, evening, 1500, result="修好了 Login"), finished(2, evening, -1)]
    )
    write_archive(ops, [finished(3, evening - timedelta(hours=2), 40)])
    page.goto(f"{Board(home, timezone='Asia/Shanghai').url}/activity")
    page.get_by_label("Show").select_option("Finished")
    page.get_by_label("First day").fill("2026-03-01")
    page.get_by_label("Last day").fill("2026-03-03")
    press(page, "Search")

    def bars(chart):
        return [bar.get_attribute("title") for bar in page.locator(f"#{chart} .bars a").all()]

    expect(page.locator("#costs")).to_contain_text("Runs whose runtime reported no tokens: 1")
    assert bars("tasks-by-day") == ["2026-03-01: 1", "2026-03-02: 2", "2026-03-03: 0"]
    assert bars("tokens-by-day") == ["2026-03-01: 40", "2026-03-02: 1,500", "2026-03-03: 0"]
    page.locator("#tasks-by-day .bars a").nth(1).click()
    expect(page.locator("#events .headline")).to_have_text(["Job 2", "Job 1"])
    page.get_by_role("searchbox").fill("login 修好")
    press(page, "Search")
    expect(page.locator("#events .headline")).to_have_text(["Job 1"])
    page.get_by_label("Agent").select_option("ops")
    press(page, "Search")
    expect(page.get_by_text("Nothing was found.")).to_be_visible()
    ops("block", ops.add("Deploy"), "--reason", "No key")
    page.get_by_role("link", name="Clear the filters").click()
    page.get_by_label("Show").select_option("Problems")
    press(page, "Search")
    expect(page.locator("#events li")).to_contain_text(["No key"])
    expect(page.locator("#events li")).to_have_count(1)
