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
        ("export\r\n\r\nimport; check\r\n", ["export", "import", "check"]),
        (
            "1. export\n2) import\n(3) check\n4、切换\n5.清理",
            ["export", "import", "check", "切换", "清理"],
        ),
        ("  - export\n  * import\n  - [ ] check\n  -\n", ["export", "import", "check"]),
        ("1.5 GB to free\n-v is the flag", ["1.5 GB to free", "-v is the flag"]),
        ("1. export the\n   orders\n2. import", ["export the\norders", "import"]),
        ("export\n  import", ["export", "import"]),
        ('write "a\nb"\ncheck', ['write "a\nb"', "check"]),
        ('an "open quote\nnext', ['an "open quote', "next"]),
        (
            "run:\n```sh\ncd `pwd`; make\n- x\n```\ncheck",
            ["run:\n```sh\ncd `pwd`; make\n- x\n```", "check"],
        ),
        ("```\nnever closed\nnext", ["```", "never closed", "next"]),
    ],
)
def test_split(text, steps):
    assert split_steps(text) == steps
