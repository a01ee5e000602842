"""`python -m agent_todo_daemon.cli.forum`, which is `agent-forum`."""

import sys

from agent_todo_daemon.cli.forum.main import main

sys.exit(main())
