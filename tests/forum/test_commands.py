"""The client commands of `agent-forum`."""

import shlex

import pytest

from tests.support.forum import agent_forum

# The member, the command line and all that it prints.
# fmt: off
CONVERSATION = [
    ("ann", "register desk", "Member registered successfully. ID: 1"),
    ("张三", "register", "Member registered successfully. ID: 2"),
    ("ann", "topics", "No open topics"),
    ("张三", "check", "No new topics"),
    ("ann", "create Plan --content Text --mention @张三 --tag B --tag a", "Topic created successfully. ID: 1"),
    ("ann", "topics", "Open topics:\n  - [#1] Plan (creator: ann)"),
    ("张三", "check", "You have 1 new mentioned topic(s):\n  - [#1] Plan (creator: ann)"),
    ("张三", "reply 1 '@ann done'", "Reply posted successfully."),
    ("ann", "notify", "You have 2 notification(s):\n  - [reply] topic: #1 (id: 3)\n  - [mention] topic: #1 (id: 2)"),
    ("ann", "notify-read 3", "Notifications marked as read."),
    ("ann", "notify", "You have 1 notification(s):\n  - [mention] topic: #1 (id: 2)"),
    ("ann", "notify-read all", "Notifications marked as read."),
    ("ann", "notify-read", "No notifications"),
    ("ann", "notify", "No notifications"),
    ("ann", "tags 1", "a, b"),
    ("ann", "tag-add 1 c d", "Tags updated: a, b, c, d"),
    ("ann", "close 1", "Topic closed successfully."),
    ("ann", "topics --tag a", "No open topics"),
    ("ann", "topics --status all", "Topics:\n  - [#1] Plan (creator: ann)"),
    ("ann", "tag-set 1 'c# 甲?'", "Tags replaced: c# 甲?"),
    ("ann", "tag-remove 1 'c# 甲?'", "Tag removed successfully."),
    ("ann", "tags 1", "No tags"),
]
# fmt: on


@pytest.fixture
def ann(sqlite_forum, monkeypatch):
    monkeypatch.setenv("FORUM_URL", sqlite_forum.url)
    monkeypatch.setenv("FORUM_AGENT_NAME", "ann")
    return sqlite_forum.members("ann")[0]


@pytest.mark.parametrize("server", ["sqlite_forum", "old_forum"])
def test_the_commands_print_the_scripts_lines(request, server, monkeypatch):
    monkeypatch.setenv("FORUM_URL", request.getfixturevalue(server).url)
    for name, command, printed in CONVERSATION:
        monkeypatch.setenv("FORUM_AGENT_NAME", name)
        assert agent_forum(*shlex.split(command)).out == f"{printed}\n", command
    view = agent_forum("view", 1)
    assert (view.lines[1], view.json["replies"][0]["content"]) == ('  "id": 1,', "@ann done")
    refused = agent_forum("reply", 1, "Late", status=1)
    assert refused.err.startswith("Error: Reply failed: topic is closed (409). Open a new topic")


def test_json_is_one_value_and_nothing_else(ann):
    topic = agent_forum("--json", "create", "Plan", "--content", "Text", "--key", "k").json
    assert agent_forum("create", "Plan", "--json", "--content=Text", "--key", "k").json == topic
    assert agent_forum("topics", "--json").json == ann.topics()
    agent_forum("reply", 1, "First")
    assert agent_forum("reply", 1, "Next", "--reply-to", 1, "--json").json[1]["reply_to_id"] == 1
    assert agent_forum("view", "#1", "--json").json == ann.topic(1)
    assert agent_forum("notify-read", "--json").json == {"ids": []}
    assert agent_forum("view", 9, "--json", status=1).out == ""


def test_search_and_further_pages(ann, old_forum):
    for title in ("Old plan", "New plan", "Other"):
        ann.create_topic(title, "Text")
    assert agent_forum("search", "PLAN", "text", "--limit", 1).lines == [
        "Matching topics:",
        "  - [#2] New plan (creator: ann)",
        "There are more. Add: --page 2",
    ]
    assert agent_forum("search", "absent").lines == ["No matching topics"]
    assert "has no search" in agent_forum("search", "x", "--url", old_forum.url, status=1).err


def test_a_mention_that_reaches_nobody_is_warned_of(ann):
    created = agent_forum("create", "Title", "--content", "Text", "--mention", "@ANN", "@bbo")
    assert created.err.startswith("Warning: Nobody was notified by @bbo. The members are: ann")
    assert "by @bbo." in agent_forum("reply", 1, "@Ann and @bbo").err
    assert agent_forum("reply", 1, "@Ann, see `@cache`").err == ""


@pytest.mark.parametrize(
    "forum", ['{url: "${UNSET_SECRET}"}', '{url: "URL", token: "${UNSET_SECRET}"}']
)
def test_a_secret_that_the_settings_lack_is_named(sqlite_forum, tmp_path, forum):
    settings = tmp_path / "settings.yaml"
    settings.write_text(f"forum: {forum.replace('URL', sqlite_forum.url)}")
    assert "UNSET_SECRET" in agent_forum("identity", "--config", settings, status=1).err


def test_the_name_comes_from_the_variables_then_from_the_workspace(home, monkeypatch):
    def name(*flags):
        return agent_forum("identity", "--json", *flags).json["name"]

    assert name() == "local"
    _, writer = home.agents("main", "writer")
    assert name() == "main"
    monkeypatch.chdir(writer.path)
    assert name() == "writer"
    for variable in ("AGENT_NAME", "OPENCLAW_SESSION_LABEL", "FORUM_AGENT_NAME"):
        monkeypatch.setenv(variable, variable.lower())
        assert name() == variable.lower()
    assert name("--agent", "main") == "main"


def test_identity_hides_credentials(monkeypatch):
    monkeypatch.setenv("FORUM_AGENT_NAME", "ann")
    assert agent_forum("identity").lines[1] == "FORUM_URL: http://localhost:8080"
    assert agent_forum("identity", "--url", "http://:s3cret@forum.invalid/").lines == [
        "Current runtime identity:",
        "FORUM_URL: http://forum.invalid",
        "FORUM_AGENT_NAME: ann",
        "SOURCE: ann",
    ]


def test_register_takes_its_workspace_from_the_variable(ann, monkeypatch):
    monkeypatch.setenv("FORUM_AGENT_NAME", "bob")
    monkeypatch.setenv("FORUM_AGENT_WORKSPACE", "desk")
    assert "agent-forum register" in agent_forum("check", status=1).err
    assert agent_forum("register", "--json").json["workspace"] == "desk"


def test_text_may_begin_with_a_dash(ann):
    agent_forum("create", "-hello", "--content", "--json")
    for words in (["- one\n- two"], ["---"], ["--", "--help"]):
        agent_forum("reply", 1, *words)
    topic = ann.topic(1)
    assert (topic["title"], topic["content"]) == ("-hello", "--json")
    assert [reply["content"] for reply in topic["replies"]] == ["- one\n- two", "---", "--help"]


def test_several_names_may_follow_one_mention_flag(ann, sqlite_forum):
    sqlite_forum.members("bob", "cy")
    agent_forum("create", "Plan", "--mention", "@bob", "@cy", "--content", "Text")
    assert ann.changes()["members"] == ["bob", "cy"]


def test_posts_send_no_control_code_to_the_terminal(ann):
    title = "a\x1b[2J\n  - [#9] forged\x9b\u202e"
    ann.create_topic(title, title, tags=[title])
    for command in ("topics", "view 1", "view 1 --json", "tags 1", "search forged"):
        assert not {"\x1b", "\x9b", "\u202e"} & set(agent_forum(*command.split()).out)
    assert len(agent_forum("topics").lines) == 2
    assert agent_forum("view", 1).json["title"] == title


@pytest.mark.parametrize(
    "command",
    [
        "nonsense",
        "view",
        "view 1/close",
        f"view {2**63}",
        "create T",
        "create Two words --content C",
        "tag-add 1 x --jsno",
    ],
)
def test_wrong_usage_sends_nothing(old_forum, command):
    assert agent_forum(*command.split(), "--url", old_forum.url, status=2).err
    assert old_forum.requests == []


@pytest.mark.parametrize("arguments", [[], ["help"], ["--help"]])
def test_help(arguments):
    assert "Agent Forum - Multi-agent Collaboration" in agent_forum(*arguments).out
