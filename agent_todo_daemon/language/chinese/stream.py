"""Chinese for the broker's stream."""

TABLE = {
    "The broker's stream {stream} has `interest` retention, which drops a hand-off to a machine that has not connected yet.": "消息代理的流 {stream} 使用 `interest` 保留策略，发给尚未连接过的机器的交接会被丢弃。",
    "has `limits` retention, so it keeps every hand-off that was delivered": "使用 `limits` 保留策略，因此会保留所有已送达的交接",
    "has a maximum age, so it drops hand-offs to a machine that is off for long": "设有最长保留时间，因此发给长期关机的机器的交接会被丢弃",
    "The broker's stream {stream} {cause}.": "消息代理的流 {stream} {cause}。",
    "Remove it with `nats stream rm {stream}`. The daemon then makes one with `workqueue` retention, and open hand-offs are sent again.": "请用 `nats stream rm {stream}` 删除它。守护进程随后会新建一个使用 `workqueue` 保留策略的流，并重新发送未完成的交接。",
}
