import json
import os
import plistlib
import shutil
import sys

import pytest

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
