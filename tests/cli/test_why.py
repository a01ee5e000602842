"""The remedy that `why` prints must work when it is pasted."""

import re
import shlex

import pytest

from tests.support.home import todo

CAUSES = {
    "held": (["--hold"], []),
    "early": (["--not-before", "2h"], []),
    "paused": ([], ["pause"]),
}


@pytest.mark.parametrize("cause", CAUSES)
@pytest.mark.parametrize("flag", ["--agent", "--workspace"])
def test_the_remedy_acts_on_the_queue_that_was_asked_about(home, flag, cause):
    first, second = home.workspace("first").path, home.workspace("the second").path
    home.settings(f"agents: {{main: {{workspace: {first}}}, ops: {{workspace: {second}}}}}")
    queue = [flag, "ops" if flag == "--agent" else second]
    adding, afterwards = CAUSES[cause]
    task = todo(*queue, "add", "A task", *adding, "--json").json["id"]
    if afterwards:
        todo(*queue, *afterwards)

    remedy = re.search("`agent-todo (.*?)`", todo(*queue, "why", task).out)[1]
    todo(*shlex.split(remedy))
    assert "is ready and next in line" in todo(*queue, "why", task).out
