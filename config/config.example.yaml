# Settings for agent-todo-daemon. Copy this to ~/.config/agent-todo/config.yaml.
# No file is needed: every value that is not commented out is the default.
# The daemon follows changes without a restart. `agent-todo config check` checks them.

# For schedules, active hours and deadlines. The default is OpenClaw's userTimezone, else the system's.
# timezone: Asia/Shanghai

# en or zh. AGENT_TODO_LANG overrides it for what a command prints.
language: en

# How many runs may go on at once, over all agents.
max_runs: 4

# When a summary of what happened is sent to `alerts`.
# digest: "0 18 * * *"

openclaw:
  # The default is OPENCLAW_CONFIG, then wherever OpenClaw would look.
  # config: ~/.openclaw/openclaw.json
  command: openclaw
  # As OpenClaw's --profile.
  # profile: work

defaults:
  # false leaves an agent to itself. Commands still work on its queue.
  enabled: true
  # Crontab syntax, in quotes. A sixth, leading field is seconds.
  schedule: "* * * * *"
  # false claims on the schedule only.
  claim_on_change: true
  # Nothing new is claimed outside these hours. They may cross midnight.
  active_hours: "00:00-24:00"
  # Inside the workspace.
  inbox: .agent-todo/inbox.md
  # The block in HEARTBEAT.md: auto, always, when-busy or off.
  heartbeat: auto
  # auto, openclaw, off, or a command as a list of arguments.
  wake: auto
  # A command that does one task: the brief on standard input, the reply on standard output.
  # run: [my-agent, --print]
  # With task, each task has its own OpenClaw session. With main, it uses the agent's main session.
  session: task
  max_wakes_per_hour: 60
  # A started task is taken back after this long without a word. Durations: 30s, 5m, 2h, 1d.
  lease: 2h
  max_attempts: 3
  # The wait before the second attempt. It doubles with each further one.
  retry_after: 5m
  # Whether the OpenClaw plugin turns promises into tasks, and how many for each chat.
  promises: true
  max_promises_per_day: 50
  # When to look again at a promise that waits for something else.
  follow_up_after: 5m
  # How many tasks one request may cause at one agent.
  max_chain: 20
  # After this, a wait for something that has not come goes to a person.
  max_wait: 7d
  # Budgets. There are none by default.
  # max_tokens_per_task: 500k
  # max_tokens_per_day: 2M
  # Named commands, those that every task must pass, and how long one may take.
  # checks: {tests: [make, test]}
  # always_check: [tests]
  check_timeout: 10m

# Any key of `defaults`, for one agent. A workspace adds an agent that OpenClaw does not run.
# agents:
#   writer: {schedule: "0 9-18 * * 1-5", claim_on_change: false}
#   retired: {enabled: false}
#   notes: {workspace: ~/notes, wake: [my-agent, --once]}

# Apprise URLs or openclaw:CHANNEL:TARGET, told of overdue and blocked tasks, silent agents and damaged queues.
# alerts: ["json://127.0.0.1:9000/hook"]

# A token, a password or a URL may hold "${NAME}", from the environment or from secrets.env
# beside this file.

# Mentions become tasks, and results are posted. `forum_name` under an agent maps it to a member.
# forum:
#   url: http://127.0.0.1:8080
#   token: what-the-server-was-given
#   poll: 5s  # Only for agent-forum 1.0.4, which cannot announce a mention.

# The board, /metrics and /healthz. Any address beyond loopback needs a token.
# web:
#   listen: 127.0.0.1:8737

# Hand-offs to agents on other machines. config/nats-server.conf sets up the broker.
# relay:
#   url: nats://127.0.0.1:4222  # Or a list, for a cluster.
#   host: desk  # The default is this machine's name.
#   user: desk
#   password: what-the-broker-was-given
