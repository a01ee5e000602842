"""Chinese for OpenClaw."""

TABLE = {
    "Mend it; `openclaw doctor` may help.": "请修正它；`openclaw doctor` 或许有帮助。",
    "it includes {name}, which leads back to it": "它包含的 {name} 又绕回了它自己",
    "includes go more than 10 levels deep": "包含层级超过 10 层",
    "includes add up to more than 10,000 files or 16 MiB": "包含的文件总计超过 10,000 个或 16 MiB",
    "an $include with keys beside it must be an object": "旁边还有其他键时，$include 的内容必须是对象",
    "$include takes a path or a list of paths": "$include 只接受路径或路径列表",
    "it includes {name}, which is missing": "它包含的 {name} 不存在",
    "it includes {name}, outside the config's folder": "它包含的 {name} 在配置目录之外",
    "this is not JSON5 (column {column})": "不是有效的 JSON5（第 {column} 列）",
    "`openclaw agents list --json` did not print a list.": "`openclaw agents list --json` 输出的不是列表。",
    "`openclaw {command}` failed: {detail}": "`openclaw {command}` 失败：{detail}",
    "`openclaw gateway status` tells whether the gateway runs.": "`openclaw gateway status` 会显示网关是否在运行。",
    "Agent '{id}' has no heartbeat, and this OpenClaw does not read HEARTBEAT.md.": "agent“{id}”没有心跳，而且这个版本的 OpenClaw 不读 HEARTBEAT.md。",
    "None is needed while the daemon runs: `agent-todo service install`. Otherwise set agents.entries.{id}.heartbeat.every in openclaw.json, and run this again.": "守护进程运行时不需要心跳：`agent-todo service install`。否则请在 openclaw.json 中设置 agents.entries.{id}.heartbeat.every，再运行一次本命令。",
    "OpenClaw skips the heartbeats of agent '{id}' as no-route: it has no chat to reply in.": "OpenClaw 会以 no-route 为由跳过 agent“{id}”的心跳：它没有可以回复的聊天。",
    'Set that heartbeat\'s `target` to "none" in openclaw.json, or name yourself in commands.ownerAllowFrom and set up a channel.': '请在 openclaw.json 中把该心跳的 `target` 设为 "none"，或在 commands.ownerAllowFrom 中写上你自己并配置一个渠道。',
    "Agent '{id}' cannot see the agent-todo skill, so it will not queue work by itself.": "agent“{id}”看不到 agent-todo 技能，因此不会自己把工作加入队列。",
    "Set skills.entries.agent-todo.enabled to true in openclaw.json.": "请在 openclaw.json 中把 skills.entries.agent-todo.enabled 设为 true。",
    "Add agent-todo to its `skills` allowlist in openclaw.json.": "请在 openclaw.json 中把 agent-todo 加入它的 `skills` 允许列表。",
}
