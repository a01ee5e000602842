"""Hand-offs whose receiver is renamed, is gone, or shares the sender's workspace."""

import json
import shutil

import pytest

from tests.support.home import todo
from tests.support.limits import stored


def roster(home, **workspaces):
    agents = [{"id": name, "workspace": f"~/{folder}"} for name, folder in workspaces.items()]
    home.openclaw(json.dumps({"agents": {"list": agents}}))


def dispatch(ws, to="reviewer", *flags):
    return ws("dispatch", "Review", "--to-agent", to, *flags, "--json").json["id"]


def open_follow_ups(ws):
    tasks = ws("list", "--json").json
    return [t["title"] for t in tasks if t["task_type"] == "follow-up" and t["status"] == "pending"]


@pytest.fixture
def pair(home):
    return home.agents("coder", "reviewer")


@pytest.mark.parametrize(
    "renamed",
    [
        {"coder": "coder", "critic": "reviewer"},
        {"author": "coder", "reviewer": "reviewer"},
        {"author": "coder", "critic": "reviewer"},
        {"reviewer": "coder", "coder": "reviewer"},
        {"coder": "coder", "critic": "reviewer", "reviewer": "newcomer"},
    ],
)
def test_the_result_returns_whoever_is_renamed(home, pair, renamed):
    coder, reviewer = pair
    task = dispatch(coder)
    roster(home, **renamed)
    reviewer("start", task), reviewer("done", task, "--note", "Approved")
    assert stored(coder, task)["result"] == "Approved"
    assert "Approved" in coder("start").out
    assert not home.workspace("newcomer").stored


def test_a_cancel_reaches_a_renamed_receiver(home, pair):
    coder, reviewer = pair
    task = dispatch(coder)
    roster(home, coder="coder", critic="reviewer")
    coder("cancel", task)
    assert stored(reviewer, task)["status"] == "cancelled"


def test_a_receiver_whose_workspace_was_moved_is_still_found(home, pair):
    coder, reviewer = pair
    task = dispatch(coder)
    reviewer.path.rename(home.path / "elsewhere")
    roster(home, coder="coder", reviewer="elsewhere")
    home.workspace("elsewhere")("done", task, "--note", "Approved")
    assert stored(coder, task)["result"] == "Approved"


@pytest.mark.parametrize("lost", ["agent", "workspace"])
def test_a_receiver_that_is_gone_blocks_the_record_until_it_is_moved(home, lost):
    home.settings("alerts: ['json://127.0.0.1:1']")
    coder, reviewer, other = home.agents("coder", "reviewer", "other")
    task = dispatch(coder)
    if lost == "agent":
        roster(home, coder="coder", other="other")
    else:
        shutil.rmtree(reviewer.path)
    (record,) = coder("list", "--status", "blocked", "--json").json
    assert "reviewer or that one's workspace is gone" in record["blocked_reason"]
    assert len(record["alerts_owed"]) == 1
    assert open_follow_ups(coder) == ["reviewer is blocked: Review"]
    assert f"move {task[:8]}" in coder("why", task).out
    coder("move", task, "--to-agent", "other")
    assert (open_follow_ups(coder), stored(coder, task).get("alerts_owed")) == ([], None)
    other("done", task)
    assert open_follow_ups(coder) == ["other finished: Review"]


def test_a_receiver_that_returns_frees_the_record(home, pair):
    coder, reviewer = pair
    task = dispatch(coder)
    roster(home, coder="coder")
    assert open_follow_ups(coder)
    roster(home, coder="coder", reviewer="reviewer")
    assert open_follow_ups(coder) == []
    reviewer("done", task)
    assert coder.status_of(task) == "done"


def test_a_receiver_that_goes_before_it_is_sent_anything_blocks_the_record(home, pair):
    coder, _ = pair
    task = dispatch(coder, "reviewer", "--depends-on", first := coder.add())
    roster(home, coder="coder")
    coder("done", first)
    assert "is gone" in coder("why", task).out


@pytest.mark.parametrize("is_claimed", [False, True])
@pytest.mark.parametrize(
    ("ending", "left"),
    [
        ("unblock", []),
        ("done", ["reviewer finished: Review"]),
        ("cancel", ["Cancelled for reviewer: Review"]),
    ],
)
def test_news_of_a_block_is_withdrawn_once_it_no_longer_holds(pair, ending, left, is_claimed):
    coder, reviewer = pair
    reviewer("block", task := dispatch(coder))
    assert open_follow_ups(coder) == ["reviewer is blocked: Review"]
    coder("run-pending", *["--claim"] * is_claimed)
    reviewer(ending, task)
    assert open_follow_ups(coder) == left
    assert "is blocked" not in coder.inbox


def test_news_of_a_block_is_withdrawn_when_the_sender_cancels(pair):
    coder, reviewer = pair
    reviewer("block", task := dispatch(coder))
    coder("cancel", task)
    assert open_follow_ups(coder) == []


class TestASharedWorkspace:
    @pytest.fixture(autouse=True)
    def shared(self, home):
        roster(home, alpha="shared", beta="shared", gamma="gamma")
        home.workspace("gamma")
        return home.workspace("shared")

    @pytest.mark.parametrize(
        "command",
        [
            ["--agent", "beta", "add", "T"],
            ["--agent", "beta", "plan", "T", "--steps", "one"],
            ["--agent", "alpha", "dispatch", "T", "--to-agent", "beta"],
            ["--agent", "gamma", "dispatch", "T", "--to-agent", "beta"],
            ["--agent", "gamma", "dispatch", "T", "--to-agent", "BETA"],
        ],
    )
    def test_the_named_agent_owns_the_task(self, shared, command):
        todo(*command)
        assert {task["owner_agent_id"] for task in shared.stored} == {"beta"}
        assert todo("--agent", "alpha", "start").out == "HEARTBEAT_OK\n"
        assert todo("--agent", "beta", "start", "--json").json["owner_agent_id"] == "beta"

    @pytest.mark.parametrize(
        ("sender", "receiver"), [("alpha", "beta"), ("gamma", "beta"), ("beta", "gamma")]
    )
    def test_the_result_goes_to_the_agent_that_sent_the_task(self, sender, receiver):
        task = todo("--agent", sender, "dispatch", "T", "--to-agent", receiver, "--json").json["id"]
        todo("--agent", receiver, "done", task)
        follow_up = todo("--agent", sender, "start", "--json").json
        assert (follow_up["title"], follow_up["owner_agent_id"]) == (
            f"{receiver} finished: T",
            sender,
        )

    def test_news_of_a_block_is_withdrawn(self, shared):
        task = todo("--agent", "alpha", "dispatch", "T", "--to-agent", "beta", "--json").json["id"]
        shared("block", task)
        assert open_follow_ups(shared) == ["beta is blocked: T"]
        shared("done", task)
        assert open_follow_ups(shared) == ["beta finished: T"]

    @pytest.mark.parametrize("sender", ["alpha", "gamma"])
    def test_a_task_moves_between_them_with_its_steps(self, shared, sender):
        task = todo("--agent", sender, "dispatch", "T", "--to-agent", "alpha", "--json").json["id"]
        shared.add("Step", "--parent-id", task)
        todo("--agent", sender, "move", task, "--to-agent", "beta")
        assert {t["owner_agent_id"] for t in shared.stored} == {"beta"}
        assert todo("--agent", sender, "show", task, "--json").json["owner_agent_id"] == "beta"
