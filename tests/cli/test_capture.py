import os

import pytest

from tests.support.home import run, todo


@pytest.fixture
def hook(home):
    main, _ = home.agents("main", "ops")
    todo("install-skill")

    def hook(*arguments, status=0, **variables):
        script = main.path / "skills/agent-todo/hooks/post_reply.sh"
        return run("bash", script, *arguments, env=os.environ | variables, cwd="/", status=status)

    hook.main, hook.ops = main, home.workspace("ops")
    return hook


def test_a_promise_becomes_a_task_whose_brief_quotes_it_and_offers_to_cancel(ws, clock):
    text = "Thanks for the report. I'll fix the login bug by Friday."
    (would,) = ws("capture", text, "--dry-run", "--json").json
    assert not ws.data.exists()
    (task,) = ws("capture", text, "--json").json
    assert (task["title"], task["task_type"], task["deadline"]) == (
        would["title"],
        "coding",
        "2027-01-08T23:59:00+00:00",
    )
    brief = ws("start").lines
    assert "> I'll fix the login bug by Friday." in brief
    run("/bin/sh", "-c", next(line for line in brief if f" cancel {task['id']}" in line))
    assert ws.status_of(task["id"]) == "cancelled"


def test_the_same_words_make_a_new_task_only_once_the_first_has_ended(ws):
    (first,) = ws("capture", "我明天把测试补上。", "--json").json
    assert "queued already" in ws("capture", "我明天把测试补上。").out
    ws("done", first["id"])
    assert len(ws("capture", "我明天把测试补上。", "--json").json) == 1


def test_it_reads_standard_input_up_to_a_limit(ws):
    command = ("agent-todo", "capture", "--workspace", ws.path, "--json")
    assert run(*command, input="").json == []
    assert len(run(*command, input="\ufeff- I'll send the notes.\r\n").json) == 1
    assert "longer than 100000" in run(*command, input="word " * 200_000, status=1).err
    many = "\n".join(f"I'll fix bug {number}." for number in range(30))
    assert "only the first 20" in run(*command, input=many).err


@pytest.mark.parametrize(
    "text", ["", "我不会负责这个。", "他说：“我来处理”。", "Posted it on Mastodon.", "--help"]
)
def test_the_hook_skips_what_is_no_promise_whoever_wrote_it(hook, text):
    assert hook(text, REPLY_AUTHOR_AGENT_ID="stranger").out.startswith("post_reply hook: ")
    assert not hook.main.tasks_file.exists()


def test_the_hook_queues_each_reply_once(hook):
    hook.main.add("made by the old hook", "--source", "forum:#3/reply:5")
    for reply in ("12", "1", "1", "5"):
        hook(REPLY_CONTENT="I'll fix it", FORUM_TOPIC_ID="3", REPLY_ID=reply)
        hook.main("done", hook.main.stored[-1]["id"])
    assert [task["source"][-8:] for task in hook.main.stored] == [
        "/reply:5",
        "reply:12",
        "/reply:1",
    ]


def test_the_hook_queues_promises_with_no_ids_a_leading_dash_or_a_long_line(hook):
    for text in ("I'll fix it", "- I'll write the docs", "我来修复" + "登录超时的问题，" * 500):
        assert hook(text).lines[-1].startswith("post_reply hook: ")
    assert len(hook.main.stored) == 3


def test_the_hook_hands_a_promise_to_its_author(hook):
    reply = {"REPLY_CONTENT": "我来修复这个问题。", "FORUM_TOPIC_ID": "3", "REPLY_ID": "4"}
    for _ in range(2):
        hook(**reply, REPLY_AUTHOR="Ops", REPLY_AUTHOR_AGENT_ID="ops")
    assert "> 我来修复这个问题。" in hook.ops("start").lines
    hook.ops("done", hook.ops.stored[0]["id"])
    assert (len(hook.ops.stored), hook.main.next_title()) == (1, None)
    failure = hook(**reply, REPLY_AUTHOR_AGENT_ID="nobody", status=1).err
    assert failure.startswith("post_reply hook: ")
