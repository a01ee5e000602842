"""Chinese for the service's installation."""

TABLE = {
    "✅ Wrote {path} and started it. {advice}": "✅ 已写入 {path} 并启动。{advice}",
    "✅ Removed {path}.": "✅ 已删除 {path}。",
    "There is no service at {path}.": "{path} 处没有服务。",
    "The service manager did not do its part ({detail}). To finish, run:": "服务管理器未能完成操作（{detail}）。请运行：",
    "These look like secrets, and were left out of the service: {names}.": "这些变量像是密钥，未写入服务：{names}。",
    "OpenClaw reads them from {path}.": "OpenClaw 会从 {path} 读取它们。",
    "✅ Wrote {path}.": "✅ 已写入 {path}。",
    "Its log: `journalctl --user -u {name}`. To keep it running after you log out: `loginctl enable-linger`.": "日志：`journalctl --user -u {name}`。若要在退出登录后继续运行：`loginctl enable-linger`。",
    "Its log is {path}.": "日志在 {path}。",
    "The service cannot start yet. {cause}": "服务暂时无法启动。{cause}",
    "It takes such variables from {path}, not from your shell.": "服务从 {path} 读取这类变量，而不是从你的 shell。",
}
