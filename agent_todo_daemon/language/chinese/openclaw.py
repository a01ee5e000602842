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
    "this is not JSON5 ({detail})": "不是有效的 JSON5（{detail}）",
    "`openclaw agents list --json` did not print a list.": "`openclaw agents list --json` 输出的不是列表。",
    "`openclaw {command}` failed: {detail}": "`openclaw {command}` 失败：{detail}",
    "`openclaw gateway status` tells whether the gateway runs.": "`openclaw gateway status` 会显示网关是否在运行。",
    "Agent '{id}' has no heartbeat, and this OpenClaw does not read HEARTBEAT.md.": "agent“{id}”没有心跳，而且这个版本的 OpenClaw 不读 HEARTBEAT.md。",
    "None is needed while the daemon runs: `agent-todo service install`. Otherwise set agents.entries.{id}.heartbeat.every in openclaw.json, and run this again.": "守护进程运行时不需要心跳：`agent-todo service install`。否则请在 openclaw.json 中设置 agents.entries.{id}.heartbeat.every，再运行一次本命令。",
}
