"""A stand-in for Telegram's Bot API on loopback, with as much as OpenClaw's channel needs."""

import html
import itertools
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BOT = {"id": 999, "is_bot": True, "first_name": "Claw", "username": "claw_test_bot"}
TOKEN = "999:not-a-real-token"
LONGEST_TEXT = 4096


class Telegram(ThreadingHTTPServer):
    """A chat with a negative id is a group with topics; any other is a direct chat."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.polls = 0
        self._updates = []
        self._sent = {}
        self._ids = itertools.count(1)
        self._news = threading.Condition()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def say(self, sender, chat, text, topic=None, reply_to=None):
        person = {"id": sender, "is_bot": False, "first_name": f"Person {sender}"}
        message = self._message(person, chat, topic, text)
        if command := re.match(r"/\w+", text):
            message["entities"] = [{"type": "bot_command", "offset": 0, "length": command.end()}]
        if reply_to:
            message["reply_to_message"] = reply_to
        with self._news:
            self._updates.append({"update_id": message["message_id"], "message": message})
            self._news.notify_all()

    def messages(self, chat, topic=None):
        """Return the bot's messages as they now stand, after any edits."""
        return [
            message
            for message in list(self._sent.values())
            if (message["chat"]["id"], message.get("message_thread_id")) == (chat, topic)
        ]

    def answer(self, method, given):
        if method == "getUpdates":
            return self._wait_for_updates(int(given.get("offset", 0)))
        if method == "sendMessage":
            topic = given.get("message_thread_id")
            message = self._message(BOT, int(given["chat_id"]), topic, _shown(given))
            self._sent[message["message_id"]] = message
            return message
        if method == "editMessageText":
            self._sent[given["message_id"]]["text"] = _shown(given)
            return self._sent[given["message_id"]]
        if method == "deleteMessage":
            self._sent.pop(given["message_id"], None)
        if method == "getChat":
            return _chat(int(given["chat_id"]))
        return {"getMe": BOT, "getWebhookInfo": {"url": ""}}.get(method, True)

    def handle_error(self, request, client_address):
        """A gateway that is killed leaves its poll unread."""

    def _wait_for_updates(self, offset):
        with self._news:
            self.polls += 1
            self._updates = [update for update in self._updates if update["update_id"] >= offset]
            self._news.wait_for(lambda: self._updates, timeout=2)
            return list(self._updates)

    def _message(self, sender, chat, topic, text):
        message = {
            "message_id": next(self._ids),
            "date": int(time.time()),
            "from": sender,
            "chat": _chat(chat),
            "text": text,
        }
        return message | ({"message_thread_id": topic, "is_topic_message": True} if topic else {})


def _chat(chat):
    if chat < 0:
        return {"id": chat, "type": "supergroup", "title": "Group", "is_forum": True}
    return {"id": chat, "type": "private", "first_name": f"Person {chat}"}


def _shown(given):
    is_html = given.get("parse_mode") == "HTML"
    return html.unescape(re.sub(r"<[^>]*>", "", given["text"])) if is_html else given["text"]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        given = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        method = self.path.partition("?")[0].rpartition("/")[2]
        if "text" in given and len(_shown(given)) > LONGEST_TEXT:
            refusal = "Bad Request: message is too long"
            status, answer = 400, {"ok": False, "error_code": 400, "description": refusal}
        else:
            status, answer = 200, {"ok": True, "result": self.server.answer(method, given)}
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass
