import pytest

from agent_todo_daemon.openclaw import NEW, OLD
from agent_todo_daemon.openclaw.agent_settings import heartbeat_period
from agent_todo_daemon.openclaw.config import read_config
from agent_todo_daemon.openclaw.location import locate


@pytest.mark.parametrize(
    ("generation", "defaults", "periods"),
    [
        (NEW, "{}", ["30m", ""]),
        (NEW, "{heartbeat: {every: '1h'}}", ["1h", "1h"]),
        (NEW, "{heartbeat: {agentId: 'Ops'}}", ["", "30m"]),
        (OLD, "{heartbeat: {every: '1h'}}", ["1h", ""]),
    ],
)
def test_who_has_a_heartbeat(home, generation, defaults, periods):
    home.openclaw(f"{{agents: {{defaults: {defaults}, list: [{{id: 'main'}}, {{id: 'ops'}}]}}}}")
    config = read_config(locate({"HOME": str(home.path)}, "", "", lambda _: False), lambda _: None)
    assert [heartbeat_period(config, id_, "main", generation) for id_ in ("main", "ops")] == periods
