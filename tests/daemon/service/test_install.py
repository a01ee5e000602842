import json
import os
import plistlib
import shutil
import sys

import pytest

from agent_todo_daemon.daemon.service import install
from tests.support.home import ROOT, SCRIPTS, run, todo, write

ANALYZE = shutil.which("systemd-analyze")
RECORDER = "import json, os, sys; print(json.dumps(sys.argv[1:]), file=open(os.path.expanduser('~/calls'), 'a'))"


@pytest.fixture
def unit(home, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    return home.path / ".config/systemd/user/agent-todo-daemon.service"


def calls(home):
    return [" ".join(json.loads(line)) for line in (home.path / "calls").read_text().splitlines()]


def test_install_writes_the_unit_and_enables_it(home, unit, monkeypatch):
    home.program("systemctl", RECORDER)
    home.openclaw("{agents: {defaults: {workspace: '${ROOT}/w'}}}")
    monkeypatch.setenv("ROOT", "/srv")
    monkeypatch.setenv("OPENCLAW_PROFILE", "work")
    monkeypatch.setenv("OPENCLAW_GATEWAY_TOKEN", "s3cret")
    assert "OPENCLAW_GATEWAY_TOKEN" in todo("service", "install").err
    lines = unit.read_text().splitlines()
    assert f'ExecStart="{SCRIPTS}/agent-todo-daemon"' in lines
    for assignment in (f"PATH={home.bin}", "OPENCLAW_PROFILE=work", "ROOT=/srv"):
        assert f'Environment="{assignment}"' in lines
    assert "s3cret" not in unit.read_text()
    assert todo("service", "print").out == unit.read_text()
    todo("service", "uninstall")
    assert not unit.exists()
    assert calls(home) == [
        "--user daemon-reload",
        f"--user enable {unit.name}",
        f"--user restart {unit.name}",
        f"--user disable --now {unit.name}",
    ]


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_installing_again_keeps_the_settings_file_unless_another_is_named(
    home, monkeypatch, platform
):
    monkeypatch.setattr(sys, "platform", platform)
    own = write(home.path / 'my "100%h" $ \\ 设置.yaml', "timezone: Asia/Shanghai")
    path = home.path / todo("service", "install", "--config", own, "--json").json["path"]
    first = path.read_text()
    todo("service", "install")
    assert path.read_text() == first

    other = write(home.path / "other.yaml", "max_runs: 1")
    monkeypatch.setenv("AGENT_TODO_CONFIG", str(other))
    todo("service", "install")
    assert str(other) in path.read_text()

    monkeypatch.delenv("AGENT_TODO_CONFIG")
    other.unlink()
    assert "--config" not in todo("service", "print").out
    write(path, "<?xml cut short")
    assert "--config" not in todo("service", "print").out


def test_the_settings_file_of_a_unit_written_by_hand_is_kept(home, unit):
    own = write(home.path / "my.yaml", "max_runs: 1")
    write(unit, "[Service]\nExecStart=/bin/agent-todo-daemon --config=%h/my.yaml\n")
    assert f'"--config" "{own}"' in todo("service", "print").out


def test_an_agents_shell_leaves_no_mark_on_the_service(unit, monkeypatch):
    for name in ("SHELL", "CLI", "SESSION_KEY", "SERVICE_MARKER", "SYSTEMD_UNIT", "NEXT_YEARS"):
        monkeypatch.setenv(f"OPENCLAW_{name}", "exec")
    monkeypatch.setenv("OPENCLAW_GATEWAY_URL", "wss://gateway.test/?token=s3cret")
    monkeypatch.setenv("OPENCLAW_GATEWAY_PORT", "19001")
    carried = [line for line in todo("service", "print").lines if "OPENCLAW_" in line]
    assert carried == ['Environment="OPENCLAW_GATEWAY_PORT=19001"']


def test_the_unit_puts_no_limit_on_an_agents_commands(unit):
    section = todo("service", "print").out.partition("[Service]")[2].partition("[Install]")[0]
    keys = dict(line.split("=", 1) for line in section.splitlines() if line[:1].isalpha())
    assert keys.pop("OOMPolicy") == "continue"
    assert keys.pop("KillMode") == "process"
    harmless = "Type ExecStart Environment ExecReload WatchdogSec Restart RestartSec"
    assert set(keys) == set(harmless.split())


def test_a_secret_that_only_the_shell_has_is_named(home, unit, monkeypatch):
    home.settings("web: {listen: '127.0.0.1:8737', token: '${BOARD}'}")
    monkeypatch.setenv("BOARD", "s3cret")
    assert "secrets.env, not from your shell" in todo("service", "install").err
    write(home.settings_file.with_name("secrets.env"), "BOARD=s3cret").chmod(0o600)
    assert todo("service", "install").err == ""
    assert "s3cret" not in unit.read_text()


def test_with_no_service_manager_it_says_what_to_run(unit):
    assert f"  systemctl --user enable {unit.name}" in todo("service", "install").lines
    assert unit.exists()


def test_bad_settings_install_nothing(home, unit):
    home.settings("zzz: 1")
    todo("service", "install", status=1)
    assert not unit.exists()


@pytest.mark.skipif(not ANALYZE, reason="needs systemd-analyze")
def test_systemd_accepts_the_shipped_and_the_installed_unit(home, unit, monkeypatch):
    monkeypatch.setenv("OPENCLAW_HOME", '/a "b" %h\\ $c\nExecStart=/x')
    settings = write(home.path / "100% $odd name.yaml", "")
    todo("service", "install", "--config", settings)
    assert f'"--config" "{home.path}/100%% $$odd name.yaml"' in unit.read_text()
    assert r'Environment="OPENCLAW_HOME=/a \"b\" %%h\\ $c\x0aExecStart=/x"' in unit.read_text()
    for path in (ROOT / "systemd" / unit.name, unit):
        environment = os.environ | {"XDG_RUNTIME_DIR": str(home.path)}
        assert run(ANALYZE, "--user", "verify", path, env=environment).err == ""


def test_on_macos_it_writes_the_launch_agent(home, monkeypatch):
    home.program("launchctl", RECORDER)
    monkeypatch.setattr(sys, "platform", "darwin")
    todo("service", "install")
    path = home.path / "Library/LaunchAgents/agent-todo-daemon.plist"
    job = plistlib.loads(path.read_bytes())
    assert job["ProgramArguments"] == [f"{SCRIPTS}/agent-todo-daemon"]
    assert job["EnvironmentVariables"]["PATH"] == str(home.bin)
    assert (job["Label"], job["KeepAlive"]) == (path.stem, {"SuccessfulExit": False})
    assert calls(home)[-1] == f"bootstrap gui/{os.getuid()} {path}"


SLOW_TO_UNLOAD = """
tries = open(os.path.expanduser('~/calls')).read().count('"bootstrap"')
if sys.argv[1] == "bootout":
    sys.exit({bootout})
if sys.argv[1] == "bootstrap" and tries < 3:
    print("Bootstrap failed", file=sys.stderr)
    sys.exit({bootstrap})
"""


@pytest.mark.parametrize(
    ("bootout", "bootstrap", "seconds", "tries"),
    [(0, 5, 60, 3), (36, 37, 60, 3), (3, 125, 60, 1), (0, 5, 0, 1)],
)
def test_launchd_gets_time_to_unload_the_old_job(
    home, monkeypatch, bootout, bootstrap, seconds, tries
):
    home.program(
        "launchctl", RECORDER + SLOW_TO_UNLOAD.format(bootout=bootout, bootstrap=bootstrap)
    )
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(install, "_RETRY_SECONDS", 0)
    monkeypatch.setattr(install, "_UNLOADING_SECONDS", seconds)
    assert ("started it" in todo("service", "install").out) == (tries == 3)
    assert sum(call.startswith("bootstrap") for call in calls(home)) == tries
