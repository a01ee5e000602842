import asyncio
import os
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from tests.support.home import SCRIPTS, run, todo, write
from tests.support.limits import TODO, as_agent, statuses


@asynccontextmanager
async def tools_of(agent_id):
    server = StdioServerParameters(
        command=str(SCRIPTS / "agent-todo"), args=["mcp", "--agent", agent_id], env=dict(os.environ)
    )
    async with Client(server) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else result.structured_content

        call.client = client
        yield call


def test_two_agents_plan_hand_off_retry_and_finish(home):
    coder_ws, _ = home.agents("coder", "reviewer")
    home.settings("defaults: {retry_after: 0}")

    async def story():
        async with tools_of("coder") as coder, tools_of("reviewer") as reviewer:
            review = await coder(
                "dispatch_task", to_agent="reviewer", title="Review", priority="high"
            )
            assert review["status"] == "delegated"
            plan = await coder(
                "add_plan", title="Ship", steps=["merge; tag"], depends_on=[review["id"]]
            )
            assert [step["title"] for step in plan["steps"]] == ["Ship / step 1: merge; tag"]
            assert await coder("start_task") == {"task": None, "brief": "HEARTBEAT_OK\n"}
            assert "it depends on" in (await coder("show_task", task_id=plan["id"][:6]))["why"]

            assert (await reviewer("start_task"))["task"]["id"] == review["id"]
            await reviewer("report_progress", task_id=review["id"], note="half way")
            ended = await reviewer("end_task", task_id=review["id"], note="crash", outcome="failed")
            assert (ended["status"], ended["more_work"]) == ("pending", True)
            assert "half way" in (await reviewer("start_task"))["brief"]
            await reviewer("end_task", task_id=review["id"], note="Approved")

            assert "Approved" in (await coder("start_task"))["brief"]
            await coder("end_task", task_id=plan["id"], note="No time", outcome="cancelled")
            for _ in range(2):
                await coder("add_task", title="Chore 好", repeat="@daily", key="chore")
            listed = await coder("list_tasks")
            assert (listed["total"], listed["tasks"][0]["repeat"]) == (1, "@daily")
            assert (await coder("list_tasks", finished=True, search="approved"))["total"] == 1

    asyncio.run(story())
    assert coder_ws.stored[-1]["title"] == "Chore 好"


def test_each_tool_is_described_and_an_error_names_its_remedy(home):
    home.agents("coder")

    async def look():
        async with tools_of("coder") as call:
            tools = (await call.client.list_tools()).tools
            assert len(tools) == 9
            for tool in tools:
                assert len(tool.description) > 40
                arguments = tool.input_schema["properties"].values()
                assert all("description" in each or "enum" in each for each in arguments)
            assert "The known agents are: coder" in await call(
                "dispatch_task", to_agent="x", title="y"
            )
            assert "The title is empty" in await call("add_task", title=" ")
            assert "priority" in await call("add_task", title="x", priority="soon")

    asyncio.run(look())
    assert "was not found" in todo("mcp", "--agent", "nobody", status=1).err


def test_a_client_waits_and_is_held_to_its_checks(home):
    (ws,) = home.agents("coder")
    home.settings("defaults: {checks: {report: [sh, -c, 'echo no report; test -f report.pdf']}}")

    async def story():
        async with tools_of("coder") as call:
            task = (await call("add_task", title="Write it", check=["report"]))["id"]
            assert (await call("add_task", title="Risky", hold=True))["status"] == "blocked"
            await call("start_task")
            assert "no report" in await call("end_task", task_id=task, note="Written")
            assert "nothing to wait for" in await call("wait_task", task_id=task)
            await call("wait_task", task_id=task, for_file="report.pdf")
            assert (await call("start_task"))["task"] is None
            write(ws.path / "report.pdf", "")
            assert "report.pdf exists" in (await call("start_task"))["brief"]
            assert (await call("end_task", task_id=task, note="Written"))["status"] == "done"

    asyncio.run(story())


@pytest.mark.parametrize("wake", ["auto", "[sh]"])
def test_a_client_that_always_adds_another_task_is_stopped(home, wake):
    (ws,) = home.agents("coder")
    home.settings(f"defaults: {{max_chain: 2, wake: {wake}}}")
    ws.add()

    async def loop():
        async with tools_of("coder") as call:
            for _ in range(5):
                if task := (await call("start_task"))["task"]:
                    await call("add_task", title="More")
                    await call("end_task", task_id=task["id"], note="")

    asyncio.run(loop())
    assert statuses(ws) == ["done"] * 3 + ["blocked"]


@pytest.mark.parametrize("runs", [[], [{"id": "r", "attempt": 1}]], ids=["wake", "run"])
def test_a_persons_assistant_is_not_taken_for_the_command_that_is_at_work(home, runs):
    (ws,) = home.agents("coder")
    home.settings(f"defaults: {{{'run' if runs else 'wake'}: [sh]}}")
    ws("start", task := ws.add())
    ws.amend(task, runs=runs)

    async def add():
        async with tools_of("coder") as call:
            await call("add_task", title="More")

    asyncio.run(add())
    assert "origin" not in ws.stored[1]


def test_a_server_that_gets_no_variables_finds_the_run_that_started_it(home):
    (ws,) = home.agents("coder")
    ws("start", task := ws.add())
    ws.amend(task, runs=[{"id": "r", "attempt": 1}])
    client = f"""
import asyncio, mcp
async def add():
    server = mcp.StdioServerParameters(command="{TODO}", args=["mcp", "--agent", "coder"])
    async with mcp.Client(server) as client:
        await client.call_tool("add_task", {{"title": "More"}})
asyncio.run(add())
"""
    with as_agent(ws, task):
        run(sys.executable, "-c", client)
    assert ws.stored[1]["origin"]["request"] == task
