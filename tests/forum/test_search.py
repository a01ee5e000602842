"""Search through the API: tags, authors and phrases."""

import re


def found(client, query):
    return sorted(topic["id"] for topic in client.search(query, limit=50)["topics"])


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


def test_the_pages_find_names_too_and_put_the_last_active_first(sqlite_forum):
    ann, bob = sqlite_forum.members("ann", "bob")
    ann.create_topic("First", "Ask bob")
    ann.create_topic("Second", "Text")
    ann.create_topic("Third", "Text", tags=["bob"])
    ann.create_topic("Fourth", "Text")
    bob.reply(2, "Agreed")

    def titles(query):
        return re.findall("First|Second|Third|Fourth", sqlite_forum.send("GET", f"/?{query}").text)

    assert titles("q=bob") == ["Second", "Third", "First"]
    assert titles("q=bob+text") == ["Second", "Third"]
    assert titles("q=text&tag=bob") == ["Third"]
    assert titles("q=absent") == []
