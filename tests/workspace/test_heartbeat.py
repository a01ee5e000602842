import pytest

from agent_todo_daemon.errors import Busy
from agent_todo_daemon.workspace.files import Files
from agent_todo_daemon.workspace.heartbeat import BEGIN, END, HeartbeatFile, MarkedText
from tests.support.home import run, todo, write

STALE = f"{BEGIN}\nold text\n{END}".encode()


def block_of(ws):
    data = ws.heartbeat.read_bytes()
    return data[data.rindex(BEGIN.encode()) : data.rindex(END.encode()) + len(END)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"# Mine\r\n", b"\r\nmore\r\n"),
        (b"\xef\xbb\xbf", b""),
        (b"\xd6\xd0\xce\xc4 \\1 \\g<0>\n", b"\nmixed\r\nends"),
        (f"The block begins with `{BEGIN}`.\n".encode(), b"\n"),
    ],
)
def test_every_byte_outside_the_block_is_kept(ws, before, after):
    write(ws.heartbeat, before + STALE + after)
    ws("setup-heartbeat", "--write")
    assert b"run-pending --claim" in block_of(ws)
    assert ws.heartbeat.read_bytes() == before + block_of(ws) + after


def test_the_block_takes_the_files_line_ends(ws):
    write(ws.heartbeat, b"# Mine\r\nlast line")
    ws("setup-heartbeat", "--write")
    assert ws.heartbeat.read_bytes() == b"# Mine\r\nlast line\r\n" + block_of(ws)
    assert b"\n" not in block_of(ws).replace(b"\r\n", b"")
    assert "already configured (ok)" in ws("setup-heartbeat", "--write").out


def test_a_second_block_is_dropped_and_the_text_between_kept(ws):
    write(ws.heartbeat, STALE + b"\nmine\n" + STALE)
    ws("setup-heartbeat", "--write")
    assert ws.heartbeat.read_bytes() == block_of(ws) + b"\nmine\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"a\n{BEGIN}\nmine".encode(), f"line 2: this marker has no {END}"),
        (f"{BEGIN}\nmine\n".encode() + STALE, f"line 1: this marker has no {END}"),
        (f"mine\n{END}".encode(), f"has no {BEGIN}"),
        ("mine".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_file_that_we_could_harm_is_left_alone(ws, content, cause):
    write(ws.heartbeat, content)
    for _ in range(2):
        assert cause in ws("setup-heartbeat", "--write", status=1).err
    assert cause in ws("doctor", status=1).out
    assert ws.heartbeat.read_bytes() == content


@pytest.mark.parametrize(
    ("flags", "action"),
    [([], "preview"), (["--dry-run"], "would update"), (["--write", "--dry-run"], "would update")],
)
def test_only_a_plain_write_writes(ws, flags, action):
    assert ws("setup-heartbeat", *flags).lines[0] == f"- {ws.path}: {action} (updated)"
    assert list(ws.path.iterdir()) == []


def test_the_blocks_command_works_in_an_awkward_path_with_no_daemon(home):
    ws = home.workspace("it's a \\1 $dir")
    ws("setup-heartbeat", "--write")
    ws.add("Found")
    (command,) = [part for part in ws.heartbeat.read_text().split("`") if "run-pending" in part]
    assert "title: Found" in run("/bin/sh", "-c", command, cwd="/").out


def test_all_goes_on_past_a_bad_file_and_creates_no_workspace(home):
    bad, absent, good = home.agents("bad", "absent", "good")
    write(bad.heartbeat, BEGIN)
    absent.path.rmdir()
    assert todo("setup-heartbeat", "--all", "--write", status=1).lines == [
        f"- {good.path}: updated (updated)"
    ]
    assert not absent.path.exists()


def test_a_link_is_followed_only_inside_the_workspace(home, ws):
    inside = write(ws.path / "notes/heartbeat.md", "mine\n")
    ws.heartbeat.symlink_to(inside)
    ws("setup-heartbeat", "--write")
    assert ws.heartbeat.is_symlink()
    assert BEGIN in inside.read_text()
    ws.heartbeat.unlink()
    ws.heartbeat.symlink_to(write(home.path / "outside.md", "mine\n"))
    ws("setup-heartbeat", "--write", status=1)
    assert ws.heartbeat.read_text() == "mine\n"


def test_a_save_made_meanwhile_is_not_overwritten(ws):
    write(ws.heartbeat, "half")
    file = HeartbeatFile(Files(str(ws.path)))
    write(ws.heartbeat, "half and the rest")
    with pytest.raises(Busy):
        file.write(file.with_block(STALE.decode()))
    assert [path.read_text() for path in ws.path.iterdir()] == ["half and the rest"]


@pytest.mark.parametrize(
    "text",
    [b"", b"\xef\xbb\xbf", b"# Mine\n", b"# Mine", b"a\r\nb", b"a\r\n\r\n", b"\n", b"a\rb\r"],
)
def test_adding_and_removing_the_block_gives_back_the_same_bytes(text):
    marked = MarkedText(MarkedText(text, "x").with_block(STALE.decode()), "x")
    assert marked.blocks == [STALE.decode()]
    assert marked.without_block() == text
