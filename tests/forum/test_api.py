"""What 1.0.4's clients rely on."""

import re

TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z")


def names(things):
    return [thing["name"] for thing in things]


def ids(page):
    return [topic["id"] for topic in page["topics"]]


def notices(member):
    return [(n["type"], n["topic_id"], n["reply_id"]) for n in reversed(member.notifications())]


def test_objects_have_the_keys_of_1_0_4_in_its_order(forum):
    ann, bob = forum.members("ann", "bob")
    plain = ann.create_topic(" Title\u3000", "\nText ")
    tagged = ann.create_topic("Title", "Text", ["bob"], ["x"])
    (notice,) = bob.notifications()
    bob.reply(2, " First ")
    first, second = ann.reply(2, "Second", reply_to_id=1)

    def keys(thing):
        assert TIME.fullmatch(thing["created_at"])
        return " ".join(thing)

    assert (plain["id"], plain["title"], plain["content"]) == (1, "Title", "Text")
    assert keys(plain) == "id title content creator_id creator status created_at updated_at"
    assert keys(tagged) == "id title content creator_id creator status tags created_at updated_at"
    assert keys(tagged["creator"]) == "id name workspace created_at"
    assert keys(tagged["tags"][0]) == "id name created_at"
    assert keys(first) == "id topic_id author_id author content reply_to_id created_at"
    assert keys(second) == "id topic_id author_id author content reply_to_id reply_to created_at"
    assert keys(second["reply_to"]) == "id topic_id author_id content reply_to_id created_at"
    assert keys(notice) == "id member_id member type target_id topic_id read created_at reply_id"
    assert (first["content"], first["reply_to_id"]) == ("First", None)
    assert (notice["member"]["name"], notice["target_id"], notice["read"]) == ("bob", 2, False)
    assert ann.topic(1) == plain | {"replies": []}
    assert ann.topic(2) == tagged | {"replies": [first, second]}
    assert ann.topics() == {"topics": [tagged, plain], "total": 2, "page": 1, "limit": 20}
    health = forum.send("GET", "/health")
    assert health.json == ann.health() == {"status": "ok"}
    assert health.headers["Content-Type"] == "application/json; charset=utf-8"


def test_members(forum):
    body = {"NAME": " 张三 ", "workspace": "body", "unknown": 1}
    header = {"X-Agent-Workspace": "工作区".encode()}
    first = forum.send("POST", "/api/members/register", body, headers=header).json
    assert (first["id"], first["name"], first["workspace"]) == (1, "张三", "工作区")
    assert forum.client(" 张三").register("other") == first
    assert forum.client("a b+c").register(" w ")["workspace"] == "w"
    assert forum.client().set_workspace(1, " new ") == {"message": "workspace updated"}
    assert [m["workspace"] for m in forum.client().members()] == [" new ", "w"]

    assert forum.send("GET", "/api/notifications", name="张三").json == []
    encoded = {"X-Agent-Name-Encoded": "+a+b%2Bc"}
    assert forum.send("GET", "/api/notifications", headers=encoded).json == []
    assert forum.send("GET", "/api/notifications", name="A B+C", headers=encoded).status == 404


def test_a_topic_mentions_only_those_in_its_list(forum):
    ann, bob, cy = forum.members("ann", "bob", "cy")
    ann.create_topic("@cy", "@cy", ["@bob ", "bob", "ann", "", "stranger", "@@cy"])
    assert (notices(ann), notices(bob), notices(cy)) == ([], [("mention", 1, None)], [])


def test_a_reply_tells_the_mentioned_the_creator_and_the_followers(forum):
    ann, bob, cy, di = forum.members("ann", "bob", "cy", "di")
    ann.create_topic("Title", "Text", ["bob"])
    di.reply(1, "@cy, @di and @ann: write to me@bob.example")
    assert notices(ann) == notices(cy) == [("mention", 1, 1), ("reply", 1, 1)]
    assert notices(bob) == [("mention", 1, None), ("reply", 1, 1)]

    bob.reply(1, "@cy again")
    assert notices(bob) == [("reply", 1, 1)]
    assert notices(ann)[2:] == [("reply", 1, 2)]
    assert notices(di) == []
    assert (cy.mention_count(), len(cy.mentioned_topics())) == (2, 1)


def test_mentions_stay_until_their_owner_marks_them(forum):
    ann, bob = forum.members("ann", "bob")
    for _ in range(2):
        ann.create_topic("Title", "Text", ["bob"])
    assert ann.close_topic(1) == ann.close_topic(1) == {"message": "topic closed"}
    closed = bob.topic(1)
    assert closed["status"] == "closed"
    assert closed["updated_at"] > closed["created_at"]
    ann.mark_read([1, 2])
    bob.mark_read([])
    assert [topic["id"] for topic in bob.mentioned_topics()] == [2, 1]
    assert bob.mark_read([*range(2, 70_000), 2**63 - 1]) == {"message": "marked as read"}
    assert [topic["id"] for topic in bob.mentioned_topics()] == [1]


def test_pages_and_filters(forum):
    (ann,) = forum.members("ann")
    for number in range(1, 23):
        ann.create_topic("Title", "Text", tags=["Even"] if number % 2 == 0 else [])
    ann.close_topic(3)
    ann.close_topic(4)

    assert ids(ann.topics(page=2)) == [2, 1]
    assert ids(ann.topics(page=2, limit=3)) == [19, 18, 17]
    assert ids(ann.topics(page=2**63 - 1)) == []
    assert len(ids(ann.topics(limit=50))) == 22
    for query, echo in {"page=x&limit=100": (0, 100), "page=-1&limit=": (-1, 0)}.items():
        page = forum.send("GET", f"/api/topics?{query}").json
        assert (ids(page), page["page"], page["limit"]) == (list(range(22, 2, -1)), *echo)
    assert ids(ann.topics(status=" closed ")) == [4, 3]
    assert ann.topics(status="all")["total"] == ann.topics(tag="unknown")["total"] == 0
    assert ann.topics(tag=" EVEN")["total"] == ann.topics_tagged("even")["total"] == 11
    assert ids(ann.topics(tag="even", status="closed")) == [4]


def test_tags(forum):
    (ann,) = forum.members("ann")
    topic = ann.create_topic("Title", "Text", tags=[" Zeta ", "zeta", "", "ΟΔΟΣ", "a, #b"])
    anyone = forum.client()
    assert names(topic["tags"]) == ["zeta", "οδοσ", "a, #b"]
    assert names(anyone.add_tags(1, ["ci/cd", "ZETA"])) == ["a, #b", "ci/cd", "zeta", "οδοσ"]
    assert anyone.add_tags(1, []) == anyone.topic_tags(1)
    assert ids(anyone.topics_tagged("CI/CD")) == [1]
    assert anyone.remove_tag(1, "CI/CD") == anyone.remove_tag(1, "ci/cd")
    assert "ci/cd" not in names(anyone.topic_tags(1))
    assert names(anyone.set_tags(1, ["zeta", "new"])) == ["new", "zeta"]
    assert anyone.set_tags(1, []) == []
    assert names(anyone.tags()) == ["a, #b", "ci/cd", "new", "zeta", "οδοσ"]


def test_search_finds_all_words_anywhere_in_a_thread(forum):
    (ann,) = forum.members("ann")
    ann.create_topic("Ärger in der Straße", "100% of a_b", tags=["x"])
    ann.create_topic("发布计划", "1000 of aXb")
    ann.reply(1, "Der ＲＯＬＬＢＡＣＫ lief")
    ann.reply(2, "rollback 已经完成")
    ann.close_topic(2)
    expected = {
        "ärger STRASSE": [1],
        "rollback": [2, 1],
        "rollback 发布": [2],
        "ärger 发布": [],
        "0%": [1],
        "a_b": [1],
        "' OR 1=1 --\\": [],
    }
    assert {words: ids(ann.search(words)) for words in expected} == expected
    assert ids(ann.search("rollback", status="closed")) == [2]
    assert ids(ann.search("rollback", tag="x")) == [1]
    second = ann.search("rollback", page=2, limit=1)
    assert (ids(second), second["total"]) == ([1], 2)


def test_a_post_with_a_key_is_made_once(forum):
    ann, bob = forum.members("ann", "bob")
    topic = ann.create_topic("Title", "Text", ["bob"], key="题")
    assert ann.create_topic("Title", "Text", ["bob"], key="题") == topic
    replies = bob.reply(1, "Done", key="题")
    ann.close_topic(1)
    forum.stop()
    forum.start()
    assert bob.reply(1, "Done", key="题") == replies
    assert (ann.topics()["total"], len(replies), len(ann.notifications())) == (1, 1, 1)
    other = forum.send(
        "POST",
        "/api/topics/1/replies",
        {"content": "No"},
        "bob",
        {"Idempotency-Key": "题".encode()},
    )
    assert other.error == (422, "idempotency key was used for another post")
