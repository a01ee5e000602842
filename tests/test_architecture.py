"""The rules of docs/architecture.md that import-linter does not check."""

from graphlib import TopologicalSorter

import grimp


def test_no_import_runs_in_a_circle_not_even_from_inside_a_function():
    graph = grimp.build_graph("agent_todo_daemon", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
