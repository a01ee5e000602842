import pytest

from agent_todo_daemon.openclaw import NEW, OLD
from agent_todo_daemon.openclaw.agent_settings import heartbeat_period, skips_heartbeat
from agent_todo_daemon.openclaw.config import read_config
from agent_todo_daemon.openclaw.location import locate
from tests.support.home import todo, write
from tests.support.openclaw import StandIn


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


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        ("\ufeff# Title\r\n- [ ]\r\n", [True, True, True]),
        ("```markdown\n# Keep this empty\n```\n", [False, True, True]),
        ("<!-- one\ntwo --> <!-- three -->\n# Title", [False, False, True]),
        ("<!-- never closed\nCheck mail", [False, False, True]),
        ("<!-- a --> Check mail <!-- b -->", [False, False, False]),
        ("```\nCheck mail\n```", [False, False, False]),
    ],
)
def test_what_counts_as_an_empty_heartbeat_file(text, skipped):
    versions = [(2026, 4, 9), (2026, 6, 1), (2026, 6, 5)]
    assert [skips_heartbeat(text, version) for version in versions] == skipped


@pytest.mark.parametrize(("version", "costs"), [("2026.3.24", True), ("2026.7.1", False)])
def test_doctor_judges_the_file_by_the_installed_version(home, version, costs):
    (ws,) = home.agents("main")
    StandIn(home, version)
    home.settings("defaults: {heartbeat: off}")
    write(ws.heartbeat, "<!-- A template -->\n```\n# Keep this empty\n```")
    assert ("calls the model" in todo("doctor").out) == costs


@pytest.mark.parametrize(
    ("heartbeat", "rest", "has_route"),
    [
        ("{}", "", False),
        ("{target: 'last'}", "", False),
        ("{}", "commands: {ownerAllowFrom: ['telegram:42']}", False),
        ("{}", "channels: {telegram: {allowFrom: ['*']}}", False),
        ("{}", "channels: {telegram: {enabled: false, allowFrom: [42]}}", False),
        ("{target: 'none'}", "", True),
        ("{}", "channels: {telegram: {accounts: {a: {allowFrom: [42]}}}}", True),
        ("{}", "channels: {telegram: {}}, commands: {ownerAllowFrom: ['telegram:42']}", True),
    ],
)
def test_a_block_in_the_scratch_counts_only_with_a_route(home, heartbeat, rest, has_route):
    ws = home.workspace("main")
    main = f"{{workspace: '~/main', heartbeat: {heartbeat}}}"
    home.openclaw(f"{{agents: {{entries: {{main: {main}}}}}, {rest}}}")
    write(StandIn(home, "2026.9.6").state / "scratch", "")

    def route():
        (row,) = todo("doctor", "--json").json["agents"]
        return row["way"], "no-route" in row["why"]

    assert route() == ("none", not has_route)
    assert ("no-route" in ws("setup-heartbeat", "--write").err) != has_route
    assert route() == (("heartbeat", False) if has_route else ("none", True))


@pytest.mark.parametrize(
    ("defaults", "own", "rest", "is_hidden"),
    [
        ("null", "null", "", False),
        ("null", "[]", "", True),
        ("['github']", "null", "", True),
        ("['agent-todo']", "['github']", "", True),
        ("['github']", "[' agent-todo ']", "", False),
        ("null", "null", "skills: {entries: {'agent-todo': {enabled: false}}}", True),
    ],
)
def test_a_skill_that_the_agent_cannot_see_is_named(home, defaults, own, rest, is_hidden):
    ws = home.workspace("main")
    entries = f"{{main: {{workspace: '~/main', skills: {own}}}}}"
    home.openclaw(f"{{agents: {{defaults: {{skills: {defaults}}}, entries: {entries}}}, {rest}}}")
    assert ("will not queue work" in ws("install-skill").err) == is_hidden
