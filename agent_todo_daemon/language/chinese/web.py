"""Chinese for what all pages share."""

TABLE = {
    "'{text}' is not an address to listen on.": "“{text}”不是可以监听的地址。",
    "Write HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080.": "请写成 HOST:PORT，例如 127.0.0.1:8080 或 [::1]:8080。",
    "Other machines can reach {address}, and no token is set.": "其他机器可以访问 {address}，但没有设置令牌。",
    "Put a secret into {name}, or listen on 127.0.0.1.": "请在 {name} 中设置一个密钥，或只监听 127.0.0.1。",
    "The token has a space or a character that is not printable ASCII.": "令牌中有空格，或有不可打印的、非 ASCII 的字符。",
    "Make one with: openssl rand -hex 24": "生成一个：openssl rand -hex 24",
    "'{text}' is not a host name.": "“{text}”不是主机名。",
    "Write it as forum.example.org.": "请写成 forum.example.org 这样的形式。",
    "Cannot listen on {address}: {detail}.": "无法监听 {address}：{detail}。",
    "Stop the program that has that port, or choose another address.": "请停止占用该端口的程序，或换一个地址。",
}
