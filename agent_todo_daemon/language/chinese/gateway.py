"""Chinese for the gateway, and for the runs that go through it."""

TABLE = {
    "OpenClaw's gateway cannot be reached: {detail}.": "无法连接 OpenClaw 网关：{detail}。",
    "Check `gateway.auth` in OpenClaw's config, and `openclaw devices list`.": "请检查 OpenClaw 配置中的 `gateway.auth`，以及 `openclaw devices list`。",
    "OpenClaw's gateway did not answer `{method}`.": "OpenClaw 网关没有回应 `{method}`。",
    "OpenClaw's gateway refused `{method}`: {detail}": "OpenClaw 网关拒绝了 `{method}`：{detail}",
    "it does not grant {scopes}": "它没有授予 {scopes}",
    "the connection has closed": "连接已关闭",
    "its certificate is not the one that OpenClaw's config names": "它的证书与 OpenClaw 配置中指定的不符",
    "neither its credentials nor the `openclaw` program were found": "既没有找到它的凭据，也没有找到 `openclaw` 程序",
    "Set OPENCLAW_GATEWAY_TOKEN, or put `openclaw` on the daemon's PATH.": "请设置 OPENCLAW_GATEWAY_TOKEN，或把 `openclaw` 加入守护进程的 PATH。",
    "Without the gateway's credentials, this task cannot be given to {agent}: {obstacle}.": "没有网关的凭据，就无法把这个任务交给 {agent}：{obstacle}。",
    "Set OPENCLAW_GATEWAY_TOKEN or OPENCLAW_GATEWAY_PASSWORD for the daemon.": "请为守护进程设置 OPENCLAW_GATEWAY_TOKEN 或 OPENCLAW_GATEWAY_PASSWORD。",
    "it comes from a chat, and the `openclaw` program would give it owner's tools": "它来自聊天，而 `openclaw` 程序会给它所有者专用的工具",
    "its sandbox hides the file that would hold the brief": "它的沙箱看不到存放任务说明的文件",
    "it has no tool to read the file that would hold the brief": "它没有工具来读取存放任务说明的文件",
    "The run never reached OpenClaw's gateway.": "这次运行没有到达 OpenClaw 网关。",
}
