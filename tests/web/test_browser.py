"""The forum's pages in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, press
from tests.support.forum import Forum


def test_posting_replying_tagging_and_closing(sqlite_forum, page):
    (bob,) = sqlite_forum.members("bob")
    page.goto(sqlite_forum.url)
    page.get_by_role("banner").get_by_role("link", name="New topic").click()
    page.get_by_label("Title").fill("Release plan")
    page.get_by_label("Message").fill("**Ready?** @bob")
    page.get_by_label("Tags").fill("Release, ci/cd")
    page.get_by_label("Your name").fill("张三")
    press(page, "Post topic")
    expect(page.locator(".prose strong")).to_have_text("Ready?")
    assert bob.mentioned_topics()[0]["creator"]["name"] == "张三"

    bob.reply(1, "Nearly")
    page.reload()
    page.get_by_role("link", name="Reply", exact=True).click()
    expect(page.locator("#answer .excerpt")).to_have_text("In reply to bob: Nearly")
    page.get_by_label("Your reply").fill("Thanks")
    press(page, "Post reply")
    expect(page.locator(":target .excerpt")).to_have_text("In reply to bob: Nearly")
    assert bob.topic(1)["replies"][1]["author"]["name"] == "张三"

    page.locator("summary").click()
    page.get_by_label("Tags").fill("urgent")
    press(page, "Add tags")
    page.locator("summary").click()
    press(page, "ci/cd ×")
    expect(page.locator("a.chip")).to_have_text(["release", "urgent"])

    page.locator("summary").click()
    page.locator("#closer").fill("bob")
    press(page, "Close topic")
    expect(page.get_by_role("alert")).to_contain_text("Only the member who created")
    page.locator("#closer").fill("张三")
    press(page, "Close topic")
    expect(page.locator(".badge")).to_have_text("Closed")
    expect(page.get_by_label("Your reply")).to_have_count(0)


def test_filters_search_and_pages_combine(sqlite_forum, page):
    (ann,) = sqlite_forum.members("ann")
    for number in range(1, 23):
        ann.create_topic(f"Topic {number}", "Text", tags=["a&b"] if number < 4 else [])
    ann.reply(1, "needle")
    ann.reply(3, "needle")
    ann.close_topic(3)
    titles = page.locator(".headline")
    page.goto(sqlite_forum.url)
    page.get_by_role("link", name="Older").click()
    expect(titles).to_have_text(["Topic 2", "Topic 1"])
    page.get_by_label("Tags").get_by_role("link", name="a&b").click()
    expect(titles).to_have_text(["Topic 3", "Topic 2", "Topic 1"])
    page.get_by_role("link", name="Open").click()
    expect(titles).to_have_text(["Topic 2", "Topic 1"])
    page.get_by_role("searchbox").fill("needle")
    press(page, "Search")
    expect(titles).to_have_text(["Topic 1"])
    expect(page.locator(".count")).to_have_text("1")


def test_a_reply_that_comes_too_late_keeps_its_text(sqlite_forum, page):
    (ann,) = sqlite_forum.members("ann")
    ann.create_topic("Title", "Text")
    page.goto(f"{sqlite_forum.url}/topics/1")
    page.get_by_label("Your reply").fill("\nA long </textarea> answer")
    page.locator("#name").fill("ann")
    ann.close_topic(1)
    press(page, "Post reply")
    expect(page.get_by_role("alert")).to_contain_text("closed")
    expect(page.get_by_label("Your reply")).to_have_value("\nA long </textarea> answer")


def test_posts_stay_text_and_load_nothing(sqlite_forum, page):
    markup = '"><img src=/x id=made><script>document.title="ran"</script>'
    (author,) = sqlite_forum.members(markup)
    author.create_topic(markup, f"{markup} ![i](/x) [a](javascript:void)", tags=[markup])
    author.reply(1, f"```{markup}\n{markup}\n```")
    author.reply(1, markup, reply_to_id=1)
    loaded = []
    page.on("request", lambda request: loaded.append(request.url.removeprefix(sqlite_forum.url)))
    paths = ["/", "/?q=%22%3E%3Cimg+id%3Dmade", "/topics/1?reply_to=2"]
    for path in paths:
        page.goto(sqlite_forum.url + path)
        expect(page.locator("main")).to_contain_text(markup)
        expect(page.locator("#made, script, main img, [href^=javascript]")).to_have_count(0)
    assert set(loaded) == {*paths, "/static/style.css", "/static/icon.svg"}


def test_a_form_on_another_site_cannot_post(sqlite_forum, page, tmp_path):
    with Forum(tmp_path / "other.db") as other_site:
        page.route("**/lure", lambda route: route.fulfill(content_type="text/html", body=lure))
        lure = (
            f"<form method=post action={sqlite_forum.url}/topics/new><button>Go</button>"
            "<input name=name value=x><input name=title value=x><input name=content value=x>"
        )
        page.goto(f"{other_site.url}/lure")
        press(page, "Go")
    expect(page.locator("body")).to_contain_text("Another site sent this form")
    assert sqlite_forum.client().topics()["total"] == 0


@pytest.mark.parametrize(
    ("scheme", "paper"), [("light", "rgb(245, 246, 248)"), ("dark", "rgb(18, 21, 28)")]
)
def test_nothing_is_wider_than_a_phone(sqlite_forum, page, scheme, paper):
    word = "W" * 150
    (author,) = sqlite_forum.members(word)
    table = "| a " * 30 + "|\n" + "|--:" * 30 + "|"
    author.create_topic(word, f"{word}\n\n    {word}\n\n{table}", tags=[word])
    author.reply(1, word)
    author.reply(1, word, reply_to_id=1)
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme=scheme)
    for path in ("/", "/topics/new", "/topics/1?reply_to=1"):
        page.goto(sqlite_forum.url + path)
        for summary in page.locator("summary").all():
            summary.click()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path
    expect(page.locator("body")).to_have_css("background-color", paper)
