import sys

from agent_todo_daemon.cli.main import main

sys.exit(main())
