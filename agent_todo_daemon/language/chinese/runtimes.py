"""Chinese for the runtimes."""

TABLE = {
    "The command {program} was not found, or is not executable.": "找不到命令 {program}，或它不可执行。",
    "Give its full path under `run` or `wake` in the settings.": "请在设置的 `run` 或 `wake` 下写出它的完整路径。",
    "The command had not been started.": "命令当时尚未启动。",
    "The command exited with status {status}.": "命令以状态 {status} 退出。",
    "The command was ended by signal {number}.": "命令被信号 {number} 终止。",
    "An earlier command is still running.": "之前的命令仍在运行。",
    "The command printed more than 1 GiB.": "命令的输出超过了 1 GiB。",
}
