import os
import shlex
import shutil

import pytest

from agent_todo_daemon.cli.arguments import COMMANDS
from agent_todo_daemon.cli.help import GROUPS
from agent_todo_daemon.cli.parsing import parse
from tests.support.home import SCRIPTS, run, todo, write
from tests.support.programs import require_program

SHELLS = {name: shutil.which(name) for name in ("bash", "zsh", "fish")}
PATH = os.pathsep.join([str(SCRIPTS), os.defpath])
# Each prints what its shell offers after the words in $WORDS.
OFFERS = {
    "bash": """eval "$(agent-todo completion bash)"
        COMP_WORDS=($WORDS); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        $(complete -p agent-todo | sed 's/.*-F //; s/ .*//'); echo "${COMPREPLY[@]}" """,
    "fish": 'agent-todo completion fish | source; complete -C "$WORDS" | cut -f1',
    "zsh": """zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell 'autoload -U compinit; compinit -u; eval "$(agent-todo completion zsh)"'
        zpty -w shell 'agent-todo() { print "got" "$@[-1]" "done" }'
        zpty -w shell "$WORDS"$'\t'
        zpty -r shell seen '*got * done*'; print -r -- "${${seen##*got }%% done*}" """,
}


def test_help_puts_every_command_into_one_group_and_its_examples_parse():
    assert sorted(name for names in GROUPS.values() for name in names) == sorted(COMMANDS)
    examples = [line for line in todo("--help").lines if line.startswith("  agent-todo ")]
    assert len([parse(shlex.split(line)[1:]) for line in examples]) >= 5


def test_a_mistyped_command_suggests_the_nearest():
    assert "Did you mean status?" in todo("stauts", status=2).err


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    ("words", "offered"),
    [("disp", "dispatch"), ("add title --dead", "--deadline"), ("add --priority u", "urgent")],
)
def test_the_real_shell_completes(home, shell, words, offered):
    require_program(SHELLS[shell], shell)
    script = write(home.path / "script", OFFERS[shell])
    environment = {"HOME": str(home.path), "PATH": PATH, "WORDS": f"agent-todo {words}"}
    assert run(SHELLS[shell], script, env=environment).out.split() == [offered]
