import sys

from agent_todo_daemon.cli.forum.main import main

sys.exit(main())
