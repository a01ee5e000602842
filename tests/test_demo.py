import html
import re
import signal
import subprocess
import sys

from tests.support.forum import send
from tests.support.home import ROOT, wait_for


def test_the_demo_shows_runs_a_question_a_wait_and_a_check_and_leaves_nothing(home, monkeypatch):
    scratch, out = home.workspace("tmp").path, home.path / "out"
    monkeypatch.setenv("TMPDIR", str(scratch))
    with out.open("w") as file:
        demo = subprocess.Popen(
            [sys.executable, "-m", "demo", "--pace", "0"], cwd=ROOT, stdout=file
        )
    try:
        url = wait_for(lambda: re.search(r"board at (\S+)\n", out.read_text()), timeout=90)[1]

        def found(pattern, path):
            return wait_for(lambda: re.search(pattern, send(url, "GET", path).text), timeout=90)

        action = html.unescape(found(r'action="(/agents/writer/[^"]+)', "/")[1])
        assert send(url, "POST", action, "do=unblock&note=The+blog").status == 303
        for result in ("Published, as you said: The blog", "Approved", "database is migrated"):
            found(result, "/activity?show=finished")
        found(">Release 1.4</a>", "/activity?show=finished")
        deployment = found(r'href="(/agents/ops/tasks/[^"]+)', "/agents/ops")[1]
        runs = send(url, "GET", deployment).text.partition('id="runs"')[2].partition("</ol>")[0]
        assert re.findall(r'class="badge[^>]*>([^<]+)', runs) == ["Done", "Check failed", "Waiting"]
    finally:
        demo.terminate()
    wait_for(lambda: demo.send_signal(signal.SIGINT) or demo.poll() is not None)  # Impatiently.
    assert demo.wait(30) == 0
    assert "second attempt" in out.read_text()
    assert list(scratch.iterdir()) == []
