"""The board's buttons. One that is refused gives its page back with what was typed."""

from __future__ import annotations

import json
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from agent_todo_daemon.actions import adding, decisions, steering
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.digests import digest
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.web.board.page import Page, Refusal
from agent_todo_daemon.web.board.site import Site, site_of
from agent_todo_daemon.web.board.task_pages import task_page
from agent_todo_daemon.web.board.views import agent_page

_DETAILS = ("next_action", "success_criteria", "priority", "not_before", "repeat", "deadline")

# Where to go next, and the key of the notice to show there.
_Next = tuple[str, str]


async def submit(request: Request) -> Response:
    fields = parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True)
    form = {name: value.replace("\r\n", "\n") for name, value in fields}
    return await run_in_threadpool(_submit, request, form)


def _submit(request: Request, form: dict[str, str]) -> Response:
    site, name = site_of(request), request.path_params.get("task", "")
    try:
        agent = site.agent(request.path_params["agent"])
        if not name:
            address, said = _act_on_agent(site, agent, form)
        elif form.get("do") == "cancel" and "confirmed" not in form:
            return task_page(request, step="cancel")
        else:
            mark = request.query_params.get("asked", "")
            address, said = _act_on_task(site, agent, name, form | {"asked": mark})
    except AgentTodoError as error:
        return _refused(request, Refusal(error, form))
    return RedirectResponse(f"{address}?said={said}", 303)


def _refused(request: Request, refusal: Refusal) -> Response:
    try:
        if "task" in request.path_params:
            return task_page(request, refusal, step=refusal.typed.get("do", ""))
        return agent_page(request, refusal)
    except AgentTodoError:  # The form's own page is gone, or cannot be read.
        return Page(request, refusal).draw("failure")


def _act_on_agent(site: Site, agent: Agent, form: dict[str, str]) -> _Next:
    match form.get("do"):
        case "add":
            _add(agent, form)
            said = "added"
        case "pause":
            steering.pause(agent)
            said = "paused"
        case "resume":
            steering.resume(agent)
            said = "resumed"
        case "retry_all":
            steering.unblock_all(agent)
            said = "retried"
        case _:
            raise Refused("There is no such button.")
    return site.address(agent), said


def _add(agent: Agent, form: dict[str, str]) -> None:
    """Sending a form twice adds one task. Going back to it and typing another adds that too."""
    key = form.get("key") and f"board {digest(json.dumps(form, sort_keys=True))}"
    adding.add(
        agent,
        form.get("title", ""),
        source="board",
        key=key or "",
        check=[form["check"]] if form.get("check") else [],
        hold="hold" in form,
        **{name: form[name] for name in _DETAILS if form.get(name, "").strip()},
    )


def _act_on_task(site: Site, agent: Agent, name: str, form: dict[str, str]) -> _Next:
    here, note = site.address(agent, name), form.get("note", "")
    match form.get("do"):
        case "unblock":
            outcome = decisions.answer(agent, name, note, form["asked"])
            if outcome in (decisions.Outcome.NOTED, decisions.Outcome.NOTED_LATE):
                return here, f"answer_{outcome}"
            pages = {"fleet": "/", "agent": site.address(agent)}
            return pages.get(form.get("then", ""), here), outcome
        case "note":
            return here, decisions.note(agent, name, note)
        case "end_wait":
            decisions.end_wait(agent, name, note)
            return here, "wait_ended"
        case "reopen":
            steering.reopen(agent, name, note)
            return here, "reopened"
        case "edit":
            task = steering.edit(agent, name, **_changes(form))
            return site.address(agent, task.id), "edited_late" if task.is_started else "edited"
        case "move":
            receiver = agent.peer(form.get("to_agent", ""))
            task = steering.move(agent, name, form["to_agent"])
            has_arrived = receiver.store.read().has(task.id)
            return site.address(receiver, task.id) if has_arrived else here, "moved"
        case "skip":
            following = decisions.skip(agent, name, note)
            return site.address(agent, following.id) if following else here, "skipped"
        case "cancel":
            decisions.cancel(agent, name, note)
            return here, "cancelled"
    raise Refused("There is no such button.")


def _changes(form: dict[str, str]) -> dict[str, str]:
    """Return only the fields that were edited. Reading a schedule again would move its next run."""
    return {
        name: form[name]
        for name in ("title", *_DETAILS)
        if name in form and form[name].strip() != form.get(f"was_{name}", "").strip()
    }
