import json
import os
import stat

import pytest

from agent_todo_daemon.errors import Busy
from agent_todo_daemon.workspace.files import Files
from agent_todo_daemon.workspace.store import LOCK
from tests.support.daemon import without_roots_rights
from tests.support.home import CASES, SCRIPTS, run, with_file_size_limit, write

OLD_QUEUE = (CASES / "tasks-written-by-1.2.1.json").read_bytes()


def finished(count):
    return [
        {"id": f"{n:08x}-old", "title": f"Old {n}", "status": "done", "result": f"result {n}"}
        | dict.fromkeys(["created_at", "completed_at"], f"2026-01-01T00:{n // 60:02}:{n % 60:02}Z")
        for n in range(count)
    ]


def test_a_queue_from_1_2_1_opens_whole(ws):
    write(ws.tasks_file, OLD_QUEUE)
    listed = ws("list", "--json").json
    original = json.loads(OLD_QUEUE)["tasks"]
    assert [
        {name: new[name] for name in old} for old, new in zip(original, listed, strict=True)
    ] == original
    assert ws.tasks_file.read_bytes() == OLD_QUEUE


def test_a_queue_from_1_2_1_can_be_worked_to_its_end(ws):
    write(ws.tasks_file, OLD_QUEUE)
    assert "4276b64a, which does not exist" in ws("list").out
    order = []
    while task := ws("start", "--json").json:
        assert [t["status"] for t in ws.stored].count("running") == 1
        order.append(task["id"][:4])
        ws("done", task["id"])
    assert order == ["4243", "51b8", "5bc9", "dbf8", "d279", "9008", "888c", "b21f", "d651"]
    assert {t["id"][:4]: t["blocked_reason"] for t in ws.stored if t["status"] == "blocked"} == {
        "1b57": "needs the owner's approval",
        "9a11": "it depends on c178b4fa, which was cancelled",
        "9f30": "it depends on 4276b64a, which does not exist",
    }
    ws("unblock", "9f30")
    assert ws.next_title() == "Waits on a mistyped id"
    assert ws.show("1b57")["deadline"] == "next Friday"


def test_what_we_write_has_all_that_1_2_1_reads(ws):
    ws.add("写周报")
    (task,) = ws.stored
    assert set(task) >= set(json.loads(OLD_QUEUE)["tasks"][0])
    assert json.loads(ws.tasks_file.read_bytes())["version"] == 2
    assert "写周报" in ws.tasks_file.read_text(encoding="utf-8")


def test_unknown_fields_and_keys_survive(ws):
    odd = {"id": "abcd", "title": "t", "mine": {"x": [1]}, "short_id": 5}
    write(ws.tasks_file, json.dumps({"version": 2, "note": "keep", "tasks": [odd]}))
    ws("done", "abcd")
    assert ws.stored[0].items() >= odd.items()
    assert json.loads(ws.tasks_file.read_bytes())["note"] == "keep"


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + OLD_QUEUE,
        OLD_QUEUE.replace(b"\n", b"\r\n"),
        OLD_QUEUE.decode().encode("utf-16"),
        OLD_QUEUE.replace(b'"pending"', b'"Pending"'),
        OLD_QUEUE.replace(b'"tags": []', b'"tags": null').replace(
            b'"source": ""', b'"source": null'
        ),
    ],
    ids=["bom", "crlf", "utf-16", "case", "null"],
)
def test_a_queue_as_editors_save_it_reads_the_same(ws, saved):
    write(ws.tasks_file, OLD_QUEUE)
    clean = ws("list", "--json").json
    write(ws.tasks_file, saved)
    assert ws("list", "--json").json == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (OLD_QUEUE[:700], "the file is cut short"),
        (b'{"tasks": [\n// note\n]}', "line 2: JSON allows no comments"),
        (b'{"tasks": [{"id": "a"},]}', "no comma before"),
        ('{"tasks": [\n{"title": "周报"}]}'.encode("gbk"), "line 2: the text is not UTF-8"),
        (b"[]", 'no "tasks" list'),
        (b'{"version": 3, "tasks": []}', "version is 3"),
        (b'{"tasks": [\n{"id": "a", "tags": "x,y"}]}', 'line 2: task 1: "tags" has the wrong type'),
        (b'{"tasks": [{"title": "t"}]}', "no usable id"),
        (b'{"tasks": [{"id": "--workspace=/"}]}', "no usable id"),
        (b'{"tasks": [{"id": "a"}, {"id": "a"}]}', "same id"),
        (b"[" * 200_000, "deeply nested"),
    ],
    ids=range(12),
)
def test_a_damaged_queue_is_named_and_never_overwritten(ws, content, cause):
    write(ws.tasks_file, content)
    for command in (["add", "x"], ["list"], ["run-pending", "--claim"], ["init"]):
        error = ws(*command, status=1).err
        assert str(ws.tasks_file) in error
        assert cause in error
        assert "doctor --repair" in error
    assert cause in ws("doctor", status=1).out
    assert ws.tasks_file.read_bytes() == content


def test_repair_restores_every_acknowledged_task_and_keeps_the_damage(ws):
    ids = [ws.add(), ws.add()]
    with ws.tasks_file.open("r+b") as file:
        file.truncate(50)
    damaged = ws.tasks_file.read_bytes()
    assert "Restored" in ws("doctor", "--repair").out
    assert [task["id"] for task in ws.stored] == ids
    assert [path.read_bytes() for path in ws.data.glob("*.damaged-*")] == [damaged]


def test_repair_with_no_good_copy_changes_nothing(ws):
    write(ws.tasks_file, OLD_QUEUE[:700])
    assert "no good copy" in ws("doctor", "--repair", status=1).out
    assert ws.tasks_file.read_bytes() == OLD_QUEUE[:700]


def test_an_unknown_status_is_blocked_and_not_run(ws):
    ws.store({"id": "abcd", "title": "t", "status": "completed"})
    assert ws("run-pending", "--claim").out == "HEARTBEAT_OK\n"
    assert "'completed'" in ws.show("abcd")["blocked_reason"]


def test_old_finished_tasks_move_to_the_archive_and_are_still_found(ws):
    ws.store(*finished(150))
    ws.add("New")
    assert len(ws.stored) == 101
    assert [t["title"] for t in ws("list", "--archived", "--json").json] == [
        f"Old {n}" for n in range(50)
    ]
    assert ws.show("00000007")["result"] == "result 7"
    assert "result 7" in ws("report", "00000007").out


def test_a_task_stays_live_while_an_open_one_needs_it(ws):
    ws.store(*finished(150))
    ws.add("First")
    needs = ws.add("Needs an archived one", "--depends-on", "00000003", "--priority", "high")
    assert "00000003-old" in [task["id"] for task in ws.stored]
    assert "result 3" in ws("start").out
    ws("done", needs)
    everything = ws("list", "--json").json + ws("list", "--archived", "--json").json
    assert "00000003-old" not in [task["id"] for task in ws.stored]
    assert len(everything) == len({task["id"] for task in everything}) == 152


def test_a_crash_during_archiving_loses_and_doubles_nothing(ws):
    tasks = finished(103)
    ws.store(*tasks)
    write(ws.data / "archive.jsonl", json.dumps(tasks[0]) + "\n" + json.dumps(tasks[1])[:20])
    assert ws("list", "--archived", "--json").json == []
    ws.add()
    assert [t["id"] for t in ws("list", "--archived", "--json").json] == [
        t["id"] for t in tasks[:3]
    ]


def test_a_plain_add_does_not_read_the_archive(ws):
    ws.add()
    os.mkfifo(ws.data / "archive.jsonl")
    assert ws("add", "x").err == ""
    assert "Not a regular file" in ws("show", "ffffffff", status=1).err


def test_a_full_disk_leaves_the_queue_as_it_was(ws):
    ws.add()
    before = ws.snapshot()
    error = run("agent-todo", "add", "x", cwd=ws.path, status=1, **with_file_size_limit(100)).err
    assert f"Cannot use {ws.tasks_file}" in error
    assert "Free some space" in error
    assert ws.snapshot() == before


def test_a_read_only_folder_can_be_read_and_says_why_not_written(ws):
    ws.add("Kept")
    before = ws.snapshot()
    ws.data.chmod(0o555)
    options = {"cwd": ws.path, "preexec_fn": without_roots_rights}
    assert "Permission denied" in run("agent-todo", "add", "x", status=1, **options).err
    assert "cannot be written to" in run("agent-todo", "doctor", status=1, **options).out
    assert "Kept" in run("agent-todo", "list", **options).out
    assert ws.snapshot() == before


def test_a_save_keeps_the_files_mode(ws):
    ws.add()
    ws.tasks_file.chmod(0o600)
    ws.add()
    assert stat.S_IMODE(ws.tasks_file.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "name", ["tasks.json", "lock", "inbox.md", "cache.json", "tasks.last-good.json"]
)
def test_nothing_is_written_through_a_link_that_leaves_the_workspace(home, ws, name):
    outside = write(home.path / "outside", '{"tasks": []}')
    ws.data.mkdir()
    (ws.data / name).symlink_to(outside)
    result = ws("add", "x", status=1 if name in ("tasks.json", "lock") else 0)
    assert "leads out of the workspace" in result.err
    assert outside.read_text() == '{"tasks": []}'


def test_a_linked_data_folder_is_refused(home, ws):
    ws.data.symlink_to(home.bin)
    assert "leads out of the workspace" in ws("add", "x", status=1).err
    assert not (home.bin / "lock").exists()


def test_a_held_lock_is_waited_for_only_so_long(ws):
    files = Files(str(ws.path))
    with files.locked(LOCK, 0), pytest.raises(Busy), files.locked(LOCK, 0.01):
        pass


def test_a_deleted_queue_can_be_restored_and_its_copy_is_never_overwritten(ws):
    task = ws.add("Precious")
    ws.tasks_file.unlink()
    assert "has been deleted" in ws("doctor", status=1).out
    assert "damaged" not in ws("doctor", "--repair").out
    assert ws.status_of(task) == "pending"
    ws.tasks_file.unlink()
    assert "has been deleted" in ws("add", "New").err
    (kept,) = ws.data.glob("tasks.json.deleted-*")
    assert "Precious" in kept.read_text()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_and_input_that_is_closed(ws):
    program = f"'{SCRIPTS}/agent-todo' --workspace '{ws.path}'"
    assert (
        "could not be written" in run("/bin/sh", "-c", f"{program} add x >/dev/full", status=1).err
    )
    assert len(ws.stored) == 1
    assert "No text was given" in run("/bin/sh", "-c", f"{program} capture <&-", status=2).err
