from tests.support.home import CASES, todo, write

KEYS_OF_1_2_1 = [
    "workspace",
    "tasks",
    "local config",
    "openclaw config",
    "current agent",
    "discovered workspaces",
    "heartbeat file",
    "heartbeat command",
    "heartbeat managed block",
]


def test_it_opens_as_in_1_2_1_and_writes_nothing(home):
    main, _ = home.agents("main", "ops")
    lines = todo("doctor").lines
    assert lines[0] == "agent-todo doctor"
    assert [line[2:].partition(":")[0] for line in lines[1:10]] == KEYS_OF_1_2_1
    assert {"- discovered workspaces: 2", "- daemon: not running"} <= set(lines)
    assert list(main.path.iterdir()) == []
    main("setup-heartbeat", "--write")
    assert todo("doctor", "--json").json["heartbeat_managed_block"] == "configured ✅"


def test_it_names_every_fault_at_once(home):
    _, ops = home.agents("main", "ops")
    home.settings("langauge: zh")
    write(ops.tasks_file, "")
    faults = todo("doctor", "--json", status=1).json["faults"]
    assert [fault.split()[0].rstrip(",") for fault in faults] == [
        str(home.settings_file),
        str(ops.tasks_file),
    ]


def test_a_broken_openclaw_config_is_a_fault(home):
    home.openclaw("{agents:")
    assert "openclaw.json cannot be read" in todo("doctor", status=1).out


def test_it_explains_the_oddities_of_an_old_queue(ws):
    write(ws.tasks_file, (CASES / "tasks-written-by-1.2.1.json").read_bytes())
    out = ws("doctor").out
    assert "Task 9f30b693 can never run: it depends on 4276b64a, which does not exist" in out
    assert "'next Friday', which is only text" in out


def test_it_finds_a_circle_made_in_an_editor(ws):
    ws.store({"id": "aaaa", "depends_on": ["bbbb"]}, {"id": "bbbb", "depends_on": ["aaaa"]})
    assert "Task aaaa waits for itself" in ws("doctor").out
