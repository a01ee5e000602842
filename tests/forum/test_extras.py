import json
import shlex
import sys
from importlib.metadata import PathDistribution

import pytest

from agent_todo_daemon import extras
from tests.support.home import write

METADATA = """Name: agent-todo-daemon
Requires-Dist: tzdata
Requires-Dist: absent-one[fast]>=1; extra == 'forum'
Requires-Dist: absent-two; extra == "forum"
Requires-Dist: pytest>=8; extra == 'present'
Requires-Dist: absent-three; extra == 'other'
"""
REQUIREMENTS = "'absent-one[fast]>=1' absent-two"
GIT = {"url": "https://git.example/todo", "vcs_info": {"vcs": "git", "commit_id": "abc"}}


@pytest.fixture
def command(tmp_path, monkeypatch):
    def command(marker, origin, has_pip=True):
        monkeypatch.setattr(extras.util, "find_spec", lambda _: has_pip)
        write(tmp_path / "info" / "METADATA", METADATA)
        write(tmp_path / "env" / marker, "")
        if origin:
            write(tmp_path / "info" / "direct_url.json", json.dumps(origin))
        installed = PathDistribution(tmp_path / "info")
        words = extras.install_command("forum", installed, str(tmp_path / "env"))
        return shlex.join("PYTHON" if word == sys.executable else word for word in words)

    return command


def test_a_plain_environment_gets_the_requirements_themselves(command):
    assert command("pyvenv.cfg", GIT) == f"PYTHON -m pip install {REQUIREMENTS}"
    assert command("pyvenv.cfg", GIT, False) == f"uv pip install --python PYTHON {REQUIREMENTS}"


def test_pipx_installs_from_the_same_place_and_keeps_other_extras(command):
    source = "agent-todo-daemon[forum,present] @ git+https://git.example/todo@abc"
    assert command("pipx_metadata.json", GIT) == f"pipx install --force '{source}'"


def test_uv_installs_from_the_same_folder_while_it_is_there(command, tmp_path):
    clone = tmp_path / "my clone"
    origin = {"url": clone.as_uri(), "dir_info": {"editable": True}}
    assert command("uv-receipt.toml", origin, False).endswith(f"PYTHON {REQUIREMENTS}")
    clone.mkdir()
    again = f"uv tool install --force --editable '{clone}[forum,present]'"
    assert command("uv-receipt.toml", origin, False) == again


def test_a_tool_that_knows_no_source_is_not_sent_to_an_index(command):
    assert command("pipx_metadata.json", None) == f"PYTHON -m pip install {REQUIREMENTS}"


def test_a_missing_module_of_our_own_is_not_blamed_on_an_extra():
    with pytest.raises(ModuleNotFoundError), extras.needing_extra("forum"):
        import agent_todo_daemon.missing  # noqa: F401
