import pytest


def titles(ws, *flags):
    return [task["title"] for task in ws("list", *flags, "--json").json]


def test_edit_changes_only_what_is_given_and_an_empty_value_clears(ws):
    task = ws.add("old", "--deadline", "2027-01-20", "--tags", "a", "--source", "chat:x")
    edited = ws(
        "edit", task[:8], "--title", "new", "--deadline", "", "--priority", "high", "--json"
    ).json
    assert [edited[name] for name in ("title", "next_action", "deadline", "priority")] == [
        "new",
        "new",
        "",
        "high",
    ]
    assert (edited["tags"], edited["source"], edited["history"][-1]["event"]) == (
        ["a"],
        "chat:x",
        "edited",
    )
    before = ws.snapshot()
    ws("edit", task, "--title", "new")
    ws("edit", task, "--title", " ", status=1)
    ws("edit", task, status=2)
    assert ws.snapshot() == before
    ws("done", task)
    assert "already done" in ws("edit", task, "--title", "x", status=1).err


def test_an_edit_redraws_the_inbox_and_can_take_a_claim_back(ws):
    task = ws.add("old")
    ws("run-pending", "--claim")
    ws("edit", task, "--title", "new")
    assert "title: new" in ws.inbox
    ws("edit", task, "--not-before", "1d")
    assert ws.inbox == "HEARTBEAT_OK\n"
    ws("edit", task, "--not-before", "now")
    assert ws.next_title() == "new"


def test_a_plans_new_priority_reaches_its_steps(ws):
    ws.add("high", "--priority", "high")
    ws("edit", ws("plan", "plan", "--steps", "a", "--json").json["id"], "--priority", "urgent")
    assert ws.next_title() == "plan / step 1: a"


@pytest.mark.parametrize(
    ("task", "flag", "other"),
    [
        ("first", "--depends-on", "first"),
        ("first", "--depends-on", "third"),
        ("first", "--parent-id", "first"),
        ("plan", "--parent-id", "step"),
        ("plan", "--depends-on", "step"),
        ("plan", "--depends-on", "after"),
    ],
)
def test_edit_refuses_a_cycle(ws, task, flag, other):
    ws.store(
        {"id": "first"},
        {"id": "second", "depends_on": ["first"]},
        {"id": "third", "depends_on": ["second"]},
        {"id": "plan"},
        {"id": "step", "parent_id": "plan"},
        {"id": "after", "depends_on": ["step"]},
    )
    before = ws.tasks_file.read_bytes()
    assert "cycle" in ws("edit", task, flag, other, status=1).err
    assert ws.tasks_file.read_bytes() == before


def test_list_by_tag_and_by_words(ws):
    ws.add("Fix the Login", "--tags", "Bug,web")
    ws("done", ws.add("写周报", "--tags", "web-ops"), "--note", "sent (a+b)")
    assert (
        titles(ws, "--tag", "web")
        == titles(ws, "--tag", "bug", "--tag", "WEB")
        == ["Fix the Login"]
    )
    assert titles(ws, "--search", "login fix") == ["Fix the Login"]
    assert titles(ws, "--search", "周报") == titles(ws, "--search", "(a+b") == ["写周报"]
    assert titles(ws, "--search", "周报", "--tag", "bug") == []
    assert titles(ws, "--s", "done") == ["写周报"]


def test_why_follows_a_wait_to_its_root(ws):
    approval = ws.add("approval")
    last = ws.add("ship", "--depends-on", ws.add("build", "--depends-on", approval))
    assert f"once {approval[:8]} is done" in ws("why", last).out
    ws("block", approval, "--reason", "away")
    (sentence,) = ws("why", last).lines
    assert all(text in sentence for text in ('"build"', f"unblock {approval[:8]}"))
    assert "(away)" in ws("why", approval).out


def test_why_explains_each_state(home, clock):
    ws, _ = home.agents("main", "ops")
    first, second = ws.add("first"), ws.add("second")

    def why(task):
        return ws("why", task, "--json").json["why"]

    assert "next in line" in why(first)
    assert f"start {second[:8]}" in why(second)
    ws("run-pending", "--claim")
    assert "waits for the agent to start it" in why(first)
    ws("start")
    assert "attempt 1 of 3" in why(first)
    assert "when that one ends" in why(second)
    ws("fail", first)
    assert "next attempt is not due until 2027-01-04T08:05:00" in why(first)
    ws("pause")
    assert "resume" in why(second)
    ws("resume")
    home.settings("defaults: {active_hours: 9-17}")
    assert "2027-01-04T09:00:00" in why(second)
    assert "delegated to ops" in why(ws("dispatch", "x", "--to-agent", "ops", "--json").json["id"])
    ws("done", second)
    assert "waits for nothing" in why(second)


def test_why_names_a_cycle_and_a_missing_dependency_and_writes_nothing(ws):
    ws.store(
        {"id": "aaaa", "depends_on": ["bbbb"]},
        {"id": "bbbb", "depends_on": ["aaaa"]},
        {"id": "cccc", "depends_on": ["gone"]},
    )
    before = ws.snapshot()
    assert "cycle" in ws("why", "aaaa").out
    assert "gone, which does not exist" in ws("why", "cccc").out
    assert ws.snapshot() == before


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_plans_priority_reaches_every_level_of_its_steps(ws, when):
    ws.add("Older", "--priority", "high")
    flags = ["--priority", "urgent"]
    plan = ws("plan", "P", "--steps", "a", *flags * (when == "before"), "--json").json
    inner = ws("plan", "Inner", "--steps", "b", "--parent-id", plan["steps"][0]["id"], "--json")
    ws.add("Deepest", "--parent-id", inner.json["steps"][0]["id"])
    if when == "after":
        ws("edit", plan["id"], *flags)
    assert {task["priority"] for task in ws.stored[1:]} == {"urgent"}
    assert ws.next_title() == "Deepest"


def test_a_plan_that_is_put_under_another_takes_its_priority_to_its_own_steps(ws):
    outer = ws.add("Outer", "--priority", "urgent")
    inner = ws("plan", "Inner", "--steps", "a", "--json").json["id"]
    ws("edit", inner, "--parent-id", outer)
    assert {task["priority"] for task in ws.stored} == {"urgent"}


@pytest.mark.parametrize("command", ["add", "edit", "plan", "dispatch"])
def test_a_list_flag_that_is_repeated_adds_up(home, command):
    home.settings("defaults: {checks: {x: [sh], y: [sh]}}")
    (ws,) = home.agents("main")
    needs = [ws.add() for _ in range(3)]
    first = {
        "edit": [ws.add()],
        "plan": ["T", "--steps", "a; b", "--steps", "c\nd"],
        "dispatch": ["T", "--to-agent", "main"],
    }.get(command, ["T"])
    flags = ["--depends-on", needs[0], "--depends-on", ",".join(needs[1:]), "--tags", "a,b"]
    task = ws(command, *first, *flags, "--tags", "b，c", "--check", "x", "--check", "y", "--json")
    assert (task.json["depends_on"], task.json["tags"]) == (needs, ["a", "b", "c"])
    assert task.json["done_when"]["checks"] == ["x", "y"]
    assert len(task.json.get("steps", "abcd")) == 4


def test_a_repeated_status_or_owner_lists_each(ws):
    pending, done, cancelled = ws.add(), ws.add(), ws.add()
    ws("done", done), ws("cancel", cancelled)
    owner = ws.show(done)["owner_agent_id"]
    flags = ["--status=pending", "--status=done", f"--owner-agent={owner}", "--owner-agent=other"]
    assert {task["id"] for task in ws("list", *flags, "--json").json} == {pending, done}
    assert len(ws("list", "--status=", "--owner-agent=", "--json").json) == 3


def test_repeated_filters_add_up(ws):
    ws.add("red fox", "--tags", "a"), ws.add("blue hen", "--tags", "b")
    both = ws.add("red hen", "--tags", "a,b")
    for flags in ["--tag", "a", "--tag", "b"], ["--search", "red", "--search", "hen"]:
        assert [task["id"] for task in ws("list", *flags, "--json").json] == [both]
