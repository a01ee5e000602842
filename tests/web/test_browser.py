"""The forum's pages in Chromium."""

import re
from datetime import datetime, timedelta
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.daemon.integrations.forum.scene import Scene
from tests.support.browser import PHONE, press
from tests.support.forum import Forum, ForumProcess


def reply_to(page, post):
    with page.expect_navigation():
        page.locator(post).get_by_role("button", name="Reply").click()


def call_myself(page, forum, name):
    page.goto(f"{forum.url}/mentions")
    page.get_by_label("Your name").fill(name)
    press(page, "Use this name")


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
    reply_to(page, "#reply-1")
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
    page.locator("#name").fill("bob")
    press(page, "Close topic")
    expect(page.get_by_role("alert")).to_contain_text("Only the member who created")
    page.locator("#name").fill("张三")
    page.locator("summary").click()
    press(page, "Close topic")
    expect(page.get_by_role("alertdialog")).to_contain_text("cannot be reopened")
    press(page, "Keep it open")
    assert bob.topic(1)["status"] == "open"
    page.locator("summary").click()
    press(page, "Close topic")
    press(page, "Close for good")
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
    expect(titles).to_have_text(["Topic 4", "Topic 2"])
    page.get_by_label("Tags").get_by_role("link", name="a&b").click()
    expect(titles).to_have_text(["Topic 3", "Topic 1", "Topic 2"])
    page.get_by_role("link", name="Open").click()
    expect(titles).to_have_text(["Topic 1", "Topic 2"])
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


def test_no_button_loses_a_draft(sqlite_forum, page):
    ann, bob = sqlite_forum.members("ann", "bob")
    ann.create_topic("Title", "Text", tags=["old"])
    bob.reply(1, "Which branch?")
    page.goto(f"{sqlite_forum.url}/topics/1")
    draft = page.get_by_label("Your reply")
    draft.fill("Half\nwritten")
    page.locator("#name").fill("ann")
    reply_to(page, "#reply-1")
    expect(draft).to_be_focused()
    page.locator("summary").click()
    page.get_by_label("Tags").fill("发布、计划")
    press(page, "Add tags")
    with page.expect_navigation():
        page.get_by_label("Tags").fill("more")
        page.keyboard.press("Enter")
    for button in ("old ×", "Close topic", "Keep it open"):
        press(page, button)
    expect(page.locator("a.chip")).to_have_text(["发布", "计划", "more"])
    expect(draft).to_have_value("Half\nwritten")
    with page.expect_navigation():
        page.locator("#name").press("Enter")
    last = bob.topic(1)["replies"][-1]
    assert (last["content"], last["reply_to_id"], bob.mention_count()) == ("Half\nwritten", 1, 1)


def test_reply_on_the_first_post_reaches_its_author_unless_it_is_taken_back(sqlite_forum, page):
    (coder,) = sqlite_forum.members("coder")
    coder.create_topic("Title", "May I deploy?")
    call_myself(page, sqlite_forum, "ann")
    page.goto(f"{sqlite_forum.url}/topics/1")
    for text, is_taken_back in [("Yes", False), ("A note", True)]:
        reply_to(page, "#post")
        expect(page.locator("#answer .excerpt")).to_have_text("In reply to coder: May I deploy?")
        page.get_by_label("Your reply").fill(text)
        if is_taken_back:
            press(page, "Do not answer this post")
        press(page, "Post reply")
        assert coder.mention_count() == 1


def test_an_owner_asks_an_agent_and_answers_its_question(home, sqlite_forum, page):
    scene = Scene(home, sqlite_forum)
    scene.topic()
    call_myself(page, sqlite_forum, "ann")

    def post(text):
        page.goto(f"{sqlite_forum.url}/topics/1")
        page.get_by_label("Your reply").fill(text)
        press(page, "Post reply")
        scene.once()

    post("@Coder please ship it")
    task = scene.coder("start", "--json").json["id"]
    scene.once()
    scene.coder("block", task, "--reason", "Which branch?")
    scene.once()
    post("main")
    assert "/reply:4): main\n" in scene.coder.inbox
    scene.coder("done", task, "--note", "Shipped. Run `npm i @types/node`.")
    scene.once()
    page.reload()
    expect(page.locator("#reply-2 .prose")).to_contain_text("I am working on this.")
    expect(page.locator("#reply-5 .excerpt")).to_have_text("In reply to ann: @Coder please ship it")
    expect(page.locator("#answer .excerpt")).to_have_count(0)
    assert len(scene.coder.stored) == 1
    page.get_by_role("link", name="Mentions").click()
    expect(page.locator(".found")).to_have_text([re.compile("Shipped"), re.compile("Which branch")])


def test_back_and_post_posts_nothing_twice_unasked(sqlite_forum, page):
    page.goto(f"{sqlite_forum.url}/topics/new")
    for label, text in {"Title": "Plan", "Message": "Text", "Your name": "ann"}.items():
        page.get_by_label(label).fill(text)
    press(page, "Post topic")
    page.go_back()
    press(page, "Post topic")
    assert sqlite_forum.client().topics()["total"] == 1
    for _ in range(2):
        page.get_by_label("Your reply").fill("Yes")
        press(page, "Post reply")
    expect(page.get_by_role("alert")).to_contain_text("not posted again")
    expect(page.locator("article")).to_have_count(2)
    press(page, "Post it again")
    expect(page.locator("article")).to_have_count(3)


def test_what_is_new_for_me_is_marked_until_i_read_it(sqlite_forum, page):
    (bob,) = sqlite_forum.members("bob")
    for title in ("Older", "Newer"):
        bob.create_topic(title, "Text")
    bob.reply(1, "Seen")
    call_myself(page, sqlite_forum, "ann")
    page.goto(sqlite_forum.url)
    press(page, "Mark all as read")
    expect(page.locator(".unread")).to_have_count(0)
    for text in ("Fresh", "@Ann **have** a look"):
        bob.reply(1, text)
    page.get_by_role("link", name="Mentions").click()
    expect(page.locator(".is-unread .found")).to_have_text("@Ann have a look")
    page.get_by_role("link", name="Agent Forum").click()
    expect(page.locator(".headline")).to_have_text(["Older", "Newer"])
    expect(page.locator(".unread")).to_have_text(["1", "Unread 2"])
    page.get_by_role("link", name="Older").click()
    expect(page.locator(":target .prose")).to_have_text("Fresh")
    expect(page.locator(".is-unread")).to_have_count(2)
    page.go_back()
    expect(page.locator(".headline")).to_have_count(2)
    expect(page.locator(".unread")).to_have_count(0)


def test_an_agents_question_counts_as_a_mention_only_for_the_one_asked(sqlite_forum, page):
    ann, bob, coder = sqlite_forum.members("ann", "bob", "coder")
    ann.create_topic("Title", "Text")
    bob.reply(1, "A word of Bob's")
    coder.reply(1, "For Bob\n\n`agent-todo 1a2b3c4d/question-1`", reply_to_id=1, mention=False)
    coder.reply(1, "For Ann\n\n`agent-todo 2a2b3c4d/question-1`", mention=False)
    coder.reply(1, "Once, @ann\n\n`agent-todo 3a2b3c4d`")
    call_myself(page, sqlite_forum, "ann")
    page.goto(f"{sqlite_forum.url}/mentions")
    expect(page.locator(".is-unread .found")).to_have_text(
        [re.compile("^Once"), re.compile("^For Ann")]
    )


def test_mentions_that_worked_are_marked_and_the_others_warned_of(sqlite_forum, page):
    (coder,) = sqlite_forum.members("coder")
    coder.create_topic("Title", "Text")
    call_myself(page, sqlite_forum, "ann")
    page.goto(f"{sqlite_forum.url}/topics/1")
    page.get_by_label("Your reply").fill("@Coder ＠coder请看 @codr `@cache`")
    press(page, "Post reply")
    expect(page.locator(":target .mention")).to_have_text(["@Coder", "＠coder"])
    expect(page.locator(":target .reached")).to_have_text("Notified: coder")
    expect(page.locator(":target .warning")).to_have_text("Nobody was notified by: @codr")


def test_a_long_thread_opens_at_the_hit_and_leads_to_its_newest_post(sqlite_forum, page):
    ann, bob = sqlite_forum.members("ann", "bob")
    ann.create_topic("Long", "Text", tags=["release"])
    ann.create_topic("Other", "plan to roll back")
    for number in range(1, 31):
        (bob if number == 15 else ann).reply(1, "The Roll Back plan" if number == 15 else "plan")
    for query in ("release", "#release", "bob", "author:Bob", 'tag:release "back plan"'):
        page.goto(f"{sqlite_forum.url}/?{urlencode({'q': query})}")
        expect(page.locator(".headline")).to_have_text(["Long"])
    expect(page.locator(".found mark")).to_have_text("Back plan")
    page.get_by_role("link", name="Long").click()
    expect(page.locator("#reply-15")).to_be_in_viewport()
    page.get_by_role("link", name="Back to the top").click()
    expect(page.locator("h1")).to_be_in_viewport()
    page.get_by_role("link", name="Newest post").click()
    expect(page.locator("#reply-30")).to_be_in_viewport()


def test_chinese_is_read_as_it_is_written(sqlite_forum, browser):
    text = "**注意：**周五见 https://a.example/x，别忘了\n\n- [x] 写完\n- [ ] 发布"
    sqlite_forum.members("张三")[0].create_topic("计划", text)
    with browser.new_context(locale="zh-CN") as context:
        page = context.new_page()
        page.goto(f"{sqlite_forum.url}/topics/1")
        expect(page.get_by_role("link", name="提到我的")).to_be_visible()
        expect(page.locator(".prose strong")).to_have_text("注意：")
        expect(page.locator(".prose a")).to_have_attribute("href", "https://a.example/x")
        assert [box.is_checked() for box in page.get_by_role("checkbox").all()] == [True, False]


def test_times_are_shown_in_the_zone_of_the_settings(home, page, tmp_path):
    settings = tmp_path / "settings.yaml"
    settings.write_text("timezone: Asia/Kolkata")
    with ForumProcess(env={"AGENT_TODO_CONFIG": str(settings)}) as forum:
        topic = forum.members("ann")[0].create_topic("Title", "Text")
        page.goto(forum.url)
        there = datetime.fromisoformat(topic["created_at"]) + timedelta(hours=5.5)
        expect(page.locator("time")).to_have_text(f"{there:%Y-%m-%d %H:%M} UTC+5:30")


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
    sqlite_forum.members("ann")[0].reply(1, f"@{word} @{word}x")
    call_myself(page, sqlite_forum, word)
    for path in ("/", f"/?q={word}", "/mentions", "/topics/new", "/topics/1?reply_to=1"):
        page.goto(sqlite_forum.url + path)
        for summary in page.locator("summary").all():
            summary.click()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path
    page.set_viewport_size(PHONE | {"width": 320})
    time, link = (page.locator(f"#reply-3 header {part}") for part in ("time", "> a"))
    assert time.bounding_box()["x"] + time.bounding_box()["width"] <= link.bounding_box()["x"]
    expect(page.locator("body")).to_have_css("background-color", paper)
