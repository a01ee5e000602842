import json
import sys

from tests.support.daemon import NO_SWEEPS
from tests.support.home import run, wait_for, write

# An agent with no memory, which knows only what its brief says.
AGENT = """
import os, signal, subprocess, sys

brief = sys.stdin.read()

def run(verb, note=""):
    line = next(line for line in brief.splitlines() if line[:1] == "/" and f" {verb} " in line)
    subprocess.run(line.partition(' "')[0] + (note and f' "{note}"'), shell=True, check=True)

run("start")
with open("briefs", "a") as file:
    file.write(brief)
if "title: Merge" in brief:
    run("done", "merged")
elif "attempt: 2" not in brief:
    run("progress", "read the first file")
    os.kill(os.getpid(), signal.SIGKILL)
else:
    run("done", "Approved, with one nit")
"""


def test_a_review_survives_the_reviewers_death_and_its_verdict_reaches_the_merge(home):
    coder, reviewer = home.agents("coder", "reviewer")
    wake = [sys.executable, str(write(home.path / "agent.py", AGENT))]
    home.settings(json.dumps({"defaults": {"wake": wake, "retry_after": "1s"}}))
    dispatch = ["dispatch", "Review the patch", "--to-agent", "reviewer", "--json"]
    review = run("agent-todo", *dispatch, cwd=coder.path).json["id"]
    run("agent-todo", "add", "Merge the patch", "--depends-on", review[:8], cwd=coder.path)
    home.daemon(first=[NO_SWEEPS])

    wait_for(lambda: [task["status"] for task in coder.stored] == ["done", "done"], timeout=60)
    second_brief = (reviewer.path / "briefs").read_text().split("EXECUTE_NOW")[2]
    assert "read the first file" in second_brief
    assert "- Review the patch [done] Approved, with one nit" in (coder.path / "briefs").read_text()
    assert reviewer.show(review)["attempts"] == 2
    assert "reviewer: failed" in coder("show", review).out
