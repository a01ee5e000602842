import subprocess

import psutil

from agent_todo_daemon.processes import stop_session
from tests.support.home import wait_for

SCRIPTS = 40


def test_a_stopped_script_does_not_go_on_to_its_next_command(tmp_path):
    script = "(/bin/sleep 600; echo >> deployed) &\n" * SCRIPTS + "wait"
    with subprocess.Popen(["sh", "-c", script], cwd=tmp_path, start_new_session=True) as leader:
        try:
            wait_for(lambda: len(psutil.Process(leader.pid).children(True)) == 2 * SCRIPTS)
        finally:
            stop_session(leader.pid, (), grace=10)
    assert not (tmp_path / "deployed").exists()
