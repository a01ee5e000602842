"""Chinese for the runtimes."""

TABLE = {
    "The wake command {program} was not found, or is not executable.": "找不到唤醒命令 {program}，或者它不可执行。",
    "Give its full path under `wake` in the settings.": "请在设置的 `wake` 中给出完整路径。",
    "The wake command exited with status {status}.": "唤醒命令以状态 {status} 退出。",
    "An earlier wake command is still running.": "之前的唤醒命令仍在运行。",
}
