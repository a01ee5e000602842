"""Agents that keep mentioning each other are stopped. People are never counted."""

import json
import sys

import pytest

from tests.daemon.integrations.forum.scene import Scene, tasks_of
from tests.support.daemon import QUICK_RETRIES
from tests.support.home import Home, wait_for, write

LIMIT = 3
# It posts as curl would, so nothing but the post itself tells where it came from.
POLITE = """
import json, os, re, sys, urllib.request
url, way = sys.argv[1:]
brief = sys.stdin.read()
me = os.path.basename(os.getcwd())
other = "ops" if me == "coder" else "coder"
topic = re.search(r"source: forum:#(.*)", brief)[1]
path = f"/api/topics/{topic}/replies" if way == "reply" else "/api/topics"
body = {"title": "Thanks", "content": f"@{other} thank you!", "mentions": [other]}
request = urllib.request.Request(url + path, json.dumps(body).encode(), {"X-Agent-Name": me})
urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
print("I said thanks.\\nTASK_DONE")
"""


def polite(home, server, way="reply"):
    command = [sys.executable, "-IS", str(write(home.path / "polite.py", POLITE)), server.url, way]
    return {"run": command, "max_chain": LIMIT}


def statuses(*workspaces):
    return [[task["status"] for task in ws.stored] for ws in workspaces]


def wait_until_held(*workspaces):
    def is_over():
        found = [status for each in statuses(*workspaces) for status in each]
        assert len(found) < 8 * LIMIT, "the loop goes on"
        return "blocked" in found and set(found) == {"blocked", "done"}

    wait_for(is_over, timeout=90)


@pytest.mark.parametrize(
    ("server", "way"),
    [("ours", "reply"), ("ours", "topic"), ("1.0.4", "reply")],
    indirect=["server"],
)
def test_two_agents_that_thank_each_other_stop(home, server, way):
    scene = Scene(home, server, defaults=polite(home, server, way))
    scene.daemon()
    scene.topic("coder")
    wait_until_held(scene.coder, scene.ops)
    assert statuses(scene.coder, scene.ops) == [
        ["done"] * (LIMIT + 1),
        ["done"] * LIMIT + ["blocked"],
    ]


@pytest.mark.parametrize("way", ["reply", "topic"])
def test_they_stop_too_on_machines_that_share_only_the_forum(tmp_path, sqlite_forum, way):
    homes = {name: Home(tmp_path.resolve() / name) for name in ("coder", "ops")}
    workspaces = [home.agents(name)[0] for name, home in homes.items()]
    try:
        for home in homes.values():
            chosen = {
                "forum": {"url": sqlite_forum.url},
                "defaults": polite(home, sqlite_forum, way),
            }
            home.settings(json.dumps(chosen))
            daemon = home.daemon(first=[QUICK_RETRIES], env={"HOME": str(home.path)})
            daemon.wait_for_log("joined the forum")
        sqlite_forum.members("ann")[0].create_topic("Hello", "Hello", ["coder"])
        wait_until_held(*workspaces)
    finally:
        for home in homes.values():
            home.stop_daemons()


def test_only_a_person_can_let_them_go_on_from_the_thread(home, sqlite_forum):
    scene = Scene(home, sqlite_forum, defaults=polite(home, sqlite_forum))
    scene.daemon()
    topic = scene.topic("coder")

    def notices():
        return [r for r in scene.ann.topic(topic)["replies"] if "may be a loop" in r["content"]]

    (notice,) = wait_for(notices, timeout=90)
    wait_until_held(scene.coder, scene.ops)
    held = scene.ops.stored[-1]["id"]
    scene.as_coder.reply(topic, "Do go on", reply_to_id=notice["id"])
    wait_for(lambda: "Do go on" in scene.ops.tasks_file.read_text())
    assert scene.ops.status_of(held) == "blocked"
    scene.ann.reply(topic, "Carry on", reply_to_id=notice["id"])
    wait_for(lambda: scene.ops.status_of(held) == "done")


def test_posts_by_people_are_never_counted(home, sqlite_forum):
    scene = Scene(home, sqlite_forum, defaults={"max_chain": 1})
    topic = scene.topic("coder")
    scene.once()
    scene.coder("start")
    scene.ops("start", scene.ops.add())
    for number in range(2):
        scene.as_coder.reply(topic, "@ann what else?")
        scene.as_coder.create_topic("Note", "For Ann", ["ann"])
        scene.ann.reply(topic, f"@coder number {number}")
        scene.topic("coder")
        scene.once()
    assert len(tasks_of(scene.coder)) == 5
    assert [task for task in scene.coder.stored if "origin" in task] == []


def test_each_task_that_a_person_queued_is_a_request_of_its_own(home, sqlite_forum):
    scene = Scene(home, sqlite_forum, defaults={"max_chain": 1})
    topic, requests = scene.topic(), []
    for number in range(3):
        requests.append(scene.coder.add())
        scene.coder("start", requests[-1])
        scene.as_coder.reply(topic, f"@ops deploy number {number}")
        scene.coder("done", requests[-1])
    scene.once()
    assert [task["origin"]["request"] for task in scene.ops.stored] == requests
    assert "blocked" not in statuses(scene.ops)[0]
