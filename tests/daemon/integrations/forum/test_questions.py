"""The thread shows how a task goes, and a reply there answers the agent's question."""

import json

from tests.daemon.integrations.forum.scene import (
    Scene,
    dying_after,
    dying_before,
    once_with,
    tasks_of,
)
from tests.support.home import wait_for
from tests.support.relay import Broker, Machine


def asking(scene, question="Which branch?"):
    """Return a topic, the task for its mention, and the post with that task's question."""
    topic = scene.topic("coder")
    scene.once()
    task = scene.coder("start", "--json").json["id"]
    return topic, task, ask(scene, topic, task, question)


def ask(scene, topic, task, question):
    scene.coder("block", task, "--reason", question)
    scene.once()
    return scene.ann.topic(topic)["replies"][-1]


def test_a_reply_to_the_question_frees_the_task_and_a_reply_to_the_result_is_new_work(ours):
    topic, task, question = asking(ours)
    assert "\n\nWhich branch?\n\nReply to this post to answer.\n\n" in question["content"]
    ours.ann.reply(topic, "main", reply_to_id=question["id"])
    ours.ann.reply(topic, "and be quick", reply_to_id=question["id"])
    ours.once()
    assert [each["id"] for each in tasks_of(ours.coder)] == [task]
    assert f"unblocked: ann (forum:#{topic}/reply:2): main\n" in ours.coder.inbox
    assert "and be quick\n" in ours.coder.inbox
    ours.coder("done", task, "--note", "Released")
    ours.once()
    ours.ann.reply(topic, "And the notes?", reply_to_id=ours.ann.topic(topic)["replies"][-1]["id"])
    ours.once()
    assert tasks_of(ours.coder)[1]["background"].endswith("you:\n  And the notes?")


def test_a_mention_answers_too_since_an_old_client_cannot_name_a_post(scene, server):
    topic, task, _ = asking(scene)
    (bob,) = server.members("bob")
    bob.reply(topic, "Good question.")
    bob.reply(topic, "@coder something else")
    scene.once()
    assert (scene.coder.status_of(task), len(tasks_of(scene.coder))) == ("blocked", 2)
    scene.ann.reply(topic, "@coder main")
    scene.once()
    assert scene.coder.status_of(task) != "blocked"
    assert len(tasks_of(scene.coder)) == 2


def test_a_death_around_a_question_or_its_answer_doubles_nothing(scene):
    topic = scene.topic()
    task = scene.start_task_for(topic)
    scene.coder("block", task, "--reason", "Which branch?")
    once_with(dying_after("reply"), status=9)
    scene.once()
    assert len(scene.replies(topic)) == 1
    scene.ann.reply(topic, "@coder main", reply_to_id=1)
    once_with(dying_before("mark_read"), status=9)
    assert scene.coder.status_of(task) != "blocked"
    ask(scene, topic, task, "Which branch?")
    assert [each["status"] for each in tasks_of(scene.coder)] == ["blocked"]
    assert [name for name, _ in scene.replies(topic)] == ["coder", "ann", "coder"]


def test_an_answer_counts_even_if_the_topic_is_closed_straight_after(ours):
    topic, task, question = asking(ours)
    ours.ann.reply(topic, "main", reply_to_id=question["id"])
    ours.ann.close_topic(topic)
    ours.once()
    assert ours.coder.status_of(task) == "running"


def test_an_answer_that_comes_after_the_task_has_gone_on_is_not_lost(ours):
    topic, task, question = asking(ours)
    ours.coder("unblock", task)
    ours.coder("start", task)
    ours.ann.reply(topic, "not main!", reply_to_id=question["id"])
    ours.once()
    assert tasks_of(ours.coder)[1]["background"].endswith("not main!")


def test_giving_up_is_posted_and_a_reply_has_the_agent_try_again(ours):
    topic = ours.topic()
    task = ours.start_task_for(topic, "--max-attempts", "1")
    ours.coder("fail", task, "--reason", "The disk is full")
    ours.once()
    (text,) = ours.texts(topic)
    assert text.startswith("⚠️ I have stopped")
    assert "The disk is full" in text
    ours.ann.reply(topic, "I made room", reply_to_id=1)
    ours.once()
    assert "I made room" in ours.coder.inbox
    ours.coder("cancel", task, "--reason", "It cannot be built")
    ours.once()
    assert ours.texts(topic)[2].startswith("❌ Cancelled: Check the build\n\nIt cannot be built\n")
    assert "notices" not in ours.coder.stored[0]


def test_a_start_notifies_nobody_and_is_said_once_for_a_plan_and_never_for_a_series(ours):
    topic = ours.topic()
    source = ["--source", f"forum:#{topic}"]
    ours.coder("plan", "Ship", "--steps", "build; test", *source)
    for _ in range(2):
        step = ours.coder("start", "--json").json["id"]
        ours.once()
        ours.coder("done", step)
    series = ours.ops.add("Daily", "--repeat", "@daily", *source)
    ours.ops("edit", series, "--not-before", "")
    ours.ops("start", series)
    ours.once()
    assert [text.splitlines()[0] for text in ours.texts(topic)] == ["⏳ Started: Ship"]
    assert ours.ann.notifications() == []


def test_the_receiver_of_a_hand_off_asks_and_is_answered_and_a_cancel_is_said_once(ours):
    topic = ours.topic()
    flags = ["--to-agent", "ops", "--no-follow-up", "--source", f"forum:#{topic}", "--json"]
    task = ours.coder("dispatch", "Deploy", *flags).json["id"]
    ours.ops("block", task, "--reason", "Where to?")
    ours.once()
    ours.ann.reply(topic, "staging", reply_to_id=1)
    ours.once()
    assert "staging" in ours.ops.inbox
    ours.coder("cancel", task)
    ours.once()
    assert [name for name, _ in ours.replies(topic)] == ["ops", "ann", "ops"]


def test_the_posts_are_in_the_language_of_the_settings(home, sqlite_forum):
    _, _, question = asking(Scene(home, sqlite_forum, language="zh"), "哪个分支？")
    assert question["content"].startswith("❓ 我需要得到答复才能继续。\n\n哪个分支？")


def test_the_sender_speaks_for_another_machine_and_passes_the_answer_on(tmp_path, sqlite_forum):
    (ann,) = sqlite_forum.members("ann")
    topic = ann.create_topic("Release", "Ready?")["id"]

    def wait_for_post(number):
        return wait_for(lambda: ann.topic(topic)["replies"][number - 1 :])[0]

    with Broker(tmp_path / "broker") as broker:
        desk, rented = (Machine(tmp_path, name, broker.url, [name]) for name in ("desk", "rented"))
        for each in (desk, rented):
            chosen = json.loads(each.settings_file.read_text())
            each.settings(json.dumps(chosen | {"forum": {"url": sqlite_forum.url}}))
        try:
            desk.start(), rented.start()
            task = desk["desk"].dispatch("rented@rented", "Deploy", "--source", f"forum:#{topic}")
            far = rented["rented"]
            wait_for(lambda: task in far.inbox)
            far("start", task)
            assert wait_for_post(1)["content"].startswith("⏳ Started: Deploy")
            far("block", task, "--reason", "Where to?")
            assert "\n\nWhere to?\n\n" in wait_for_post(2)["content"]
            ann.reply(topic, "staging", reply_to_id=2)
            wait_for(lambda: "staging" in far.inbox)
            assert not far("done", task, "--json").json["post_owed"]
            assert wait_for_post(4)["content"].startswith("✅ Finished: Deploy")
        finally:
            desk.stop_daemons(), rented.stop_daemons()
    authors = [reply["author"]["name"] for reply in ann.topic(topic)["replies"]]
    assert authors == ["desk", "desk", "ann", "desk"]
