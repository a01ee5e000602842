"""A stand-in for agent-todo 1.2.1's `run-pending --claim` and `done`, with no more than its lines.

Our own commands would speak that protocol too, but print more, and each character is counted.
"""

import json
import sys
from pathlib import Path

SCRIPT = "./skills/agent-todo/script.sh"
_FIELDS = ("id", "title", "task_type", "owner_agent_id", "next_action", "success_criteria")


def main(verb: str, *arguments: str) -> None:
    file = Path("queue.json")
    tasks = json.loads(file.read_text())
    if not tasks:
        print("HEARTBEAT_OK")
    elif verb == "done":
        task = tasks.pop(0)
        assert task["id"] == arguments[0]
        file.write_text(json.dumps(tasks))
        print(f"✅ task done [{task['id']}]\n   title: {task['title']}\n")
        print(f"═══ completion report ═══\n【通用汇报】\n{task['title']}\n{arguments[-1]}")
    else:
        print("EXECUTE_NOW", *(f"{name}: {tasks[0][name]}" for name in _FIELDS), sep="\n")
        print(f'\n{SCRIPT} done {tasks[0]["id"]} --note "..."')
        print(f'{SCRIPT} block {tasks[0]["id"]} --reason "..."')


if __name__ == "__main__":
    main(*sys.argv[1:])
