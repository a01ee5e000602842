"""Search: its index against a plain reading of every post, and its tags, authors and phrases."""

import random

from agent_todo_daemon.forum.rules import fold
from agent_todo_daemon.forum.storage import posts


def found(client, query):
    return sorted(topic["id"] for topic in client.search(query, limit=50)["topics"])


def test_the_index_finds_what_reading_every_post_finds(forum):
    (ann,) = forum.members("ann")
    dice, threads = random.Random(1), {}

    def text():
        letters = dice.choices("aaabbbAß发布计划ｂé😀%_\\'*-.  \n", k=dice.randint(1, 30))
        return "".join(letters) + " everywhere"

    with forum.database.posting() as connection:
        for topic_id in range(1, 41):
            threads[topic_id] = title, content, *replies = [text() for _ in range(4)]
            posts.create_topic(connection, "ann", title, content, [], [], "")
            for reply in replies:
                posts.add_reply(connection, "ann", topic_id, reply, None, "")

    def piece():
        word = dice.choice(dice.choice(dice.choice([*threads.values()])).split())
        start = dice.randrange(len(word))
        return word[start : start + dice.randint(1, 6)]

    sizes = set()
    for query in [
        "absent",
        "无",
        *(" ".join(piece() for _ in range(1 + n % 2)) for n in range(120)),
    ]:
        words = fold(query).split()
        expected = [n for n, t in threads.items() if all(w in fold(" ".join(t)) for w in words)]
        assert found(ann, query) == expected, query
        sizes.add(len(expected))
    assert {0, 1, 40} <= sizes


def test_tags_authors_and_phrases(forum):
    ann, lee = forum.members("ann", "Ann Lee")
    ann.create_topic("Roll", 'back "status":"ok" tag:none', tags=["ci/cd"])
    ann.create_topic("Plan", "We roll\n back on 周五", tags=["发布", "two words"])
    lee.reply(1, "Agreed")
    expected = {
        "roll back": [1, 2],
        '"roll back"': [2],
        "“ROLL  back” 周": [2],
        '"back roll"': [],
        "tag:CI/CD": [1],
        "标签：发布": [2],
        'tag:"two words" roll': [2],
        "tag:发布 tag:ci/cd": [],
        "author:ann": [1, 2],
        'author:"ann lee"': [1],
        "from:@Ann plan": [2],
        "author:nobody": [],
        "tag:none": [1],
        '"status":"ok"': [1],
        "ci/cd": [],
    }
    assert {query: found(ann, query) for query in expected} == expected
