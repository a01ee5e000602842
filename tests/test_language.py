import ast
from string import Formatter

from agent_todo_daemon import errors
from agent_todo_daemon.language.chinese import CHINESE
from tests.support.home import ROOT

MAKERS = {"Phrase"} | {name for name, value in vars(errors).items() if isinstance(value, type)}


def templates_in_the_source():
    found = {}
    for path in sorted((ROOT / "agent_todo_daemon").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in MAKERS:
                for argument in node.args:
                    assert not isinstance(argument, ast.JoinedStr), f"{path}: text in a template"
                    if isinstance(argument, ast.Constant) and has_words(argument.value):
                        found[argument.value] = None
    return list(found)


def has_words(template):
    return any(c.isalpha() for text, *_ in Formatter().parse(template) for c in text)


def placeholders(template):
    return {name for _, name, *_ in Formatter().parse(template) if name}


def test_all_prose_has_a_translation_and_none_is_left_over():
    assert set(templates_in_the_source()) == set(CHINESE)


def test_a_translation_has_the_same_placeholders():
    assert [e for e, chinese in CHINESE.items() if placeholders(e) != placeholders(chinese)] == []
