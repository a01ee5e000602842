import pytest

from agent_todo_daemon.parsing.steps import split_steps


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("a; b ;; c;", ["a", "b", "c"]),
        ("导出；导入;切换", ["导出", "导入", "切换"]),
        ('run "a; b"; check', ['run "a; b"', "check"]),
        ("run 'a; b'; check", ["run 'a; b'", "check"]),
        ("run `cd x; make`; check", ["run `cd x; make`", "check"]),
        ("写“甲；乙”；发布", ["写“甲；乙”", "发布"]),
        ('运行"a; b"；检查', ['运行"a; b"', "检查"]),
        ("don't stop; it's fine", ["don't stop", "it's fine"]),
        (
            "ask the users' group; mail the admins' list",
            ["ask the users' group", "mail the admins' list"],
        ),
        ("say 'it's on; go'; wait", ["say 'it's on; go'", "wait"]),
        ('buy a 27" screen; buy a 32" screen', ['buy a 27" screen', 'buy a 32" screen']),
        ('an "open quote; next', ['an "open quote', "next"]),
        (r'say "a \"b; c\""; next', [r'say "a \"b; c\""', "next"]),
        (" ; ；", []),
    ],
)
def test_split(text, steps):
    assert split_steps(text) == steps
