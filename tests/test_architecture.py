"""The rules of docs/architecture.md that import-linter does not check."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import agent_todo_daemon


def test_no_import_runs_in_a_circle_not_even_from_inside_a_function():
    graph = grimp.build_graph("agent_todo_daemon", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules


def test_every_module_and_class_says_what_it_is():
    silent = [
        f"{path.name}: {getattr(node, 'name', 'the module')}"
        for path in Path(agent_todo_daemon.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Module | ast.ClassDef) and not ast.get_docstring(node)
    ]
    assert silent == []
