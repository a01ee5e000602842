"""Debian's ngircd on loopback, and people who talk through it."""

import os
import shutil
import socket
import subprocess
import threading
from contextlib import suppress

from tests.support.home import free_port, wait_for, write

NGIRCD = shutil.which("ngircd", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
BOT = "clawbot"

_CONFIG = """\
[Global]
Name = irc.test
Info = tests
Listen = 127.0.0.1
Ports = {port}
MotdPhrase = hello
[Limits]
MaxConnectionsIP = 0
MaxJoins = 0
MaxNickLength = 30
MaxPenaltyTime = 0
[Options]
DNS = no
Ident = no
PAM = no
"""


class IrcServer:
    def __init__(self, folder):
        self.port = free_port()
        config = write(folder / "ngircd.conf", _CONFIG.format(port=self.port))
        self._process = subprocess.Popen(
            [NGIRCD, "--nodaemon", "--config", config],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        wait_for(self._is_listening)

    def close(self):
        self._process.kill()
        self._process.wait()

    def _is_listening(self):
        assert self._process.poll() is None, "ngircd has ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Person:
    """Someone on IRC, who keeps every line that the bot says."""

    def __init__(self, server, nick, rooms):
        self.nick = nick
        self._lines = []
        self._members = {room: set() for room in rooms}
        self._socket = socket.create_connection(("127.0.0.1", server.port))
        self._is_welcome = False
        threading.Thread(target=self._listen, daemon=True).start()
        self._send(f"NICK {nick}\r\nUSER {nick} 0 * :{nick}")
        wait_for(lambda: self._is_welcome)
        for room in rooms:
            self._send(f"JOIN {room}")
        wait_for(lambda: self.sees(nick))

    def say(self, target, text):
        self._send(f"PRIVMSG {target} :{text}")

    def heard(self, target):
        return [text for to, text in self._lines if to == target]

    def sees(self, nick):
        """Tell whether that nick is in all of this person's rooms."""
        return all(nick in members for members in self._members.values())

    def _send(self, line):
        self._socket.sendall(f"{line}\r\n".encode())

    def _listen(self):
        with suppress(OSError), self._socket.makefile(encoding="utf-8", errors="replace") as lines:
            for line in lines:
                self._take(line.rstrip("\r\n"))

    def _take(self, line):
        head, _, text = line.partition(" :")
        if head == "PING":
            self._send(f"PONG :{text}")
            return
        source, command, *words = [*head.split(), ""]
        nick = source[1:].partition("!")[0]
        if command == "001":
            self._is_welcome = True
        elif command == "353":
            self._members[words[2]] |= {name.lstrip("@+") for name in text.split()}
        elif command == "JOIN":
            self._members[text or words[0]].add(nick)
        elif command == "QUIT":
            for members in self._members.values():
                members.discard(nick)
        elif command == "PRIVMSG" and nick.startswith(BOT):  # A send may come from `clawbot_`.
            self._lines.append((words[0], text))
