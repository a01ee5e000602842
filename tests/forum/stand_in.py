"""A stand-in for agent-forum 1.0.4, written from a description of its behaviour.

It has never been compared with the real program. It keeps everything in memory, does not check
bodies or cut pages, and has only the routes that our commands and the daemon use. It keeps the
traits that they must cope with: no search, no wait for changes, no idempotency key, no
`reply_id`, e-mail addresses as mentions, and `status` ignored beside `tag`.
"""

import json
import re
import threading
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, unquote_plus, urlsplit


def _now():
    return f"{datetime.now(timezone(timedelta(hours=8))):%Y-%m-%dT%H:%M:%S.%f}789+08:00"


def names_that_1_0_4_sees(text):
    for wrapper in (r"\*\*", "__", "`"):
        text = re.sub(rf"{wrapper}(@[\w-]+){wrapper}", r"\1", text)
    return list(dict.fromkeys(re.findall(r"@([\w-]+)", text)))


class Failure(Exception):
    pass


class OldForumStandIn:
    """`requests` lists each request as "METHOD /path". It may be stopped and started again."""

    def __init__(self):
        self.requests = []
        self._members, self._topics, self._replies, self._notices, self._tags = [], [], [], [], []
        self._followers = {}
        self._lock = threading.Lock()
        self._port = 0

    def start(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), _Handler)
        self._server.forum = self
        self._port = self._server.server_port
        self.url = f"http://127.0.0.1:{self._port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, method, target, name, body):
        url = urlsplit(target)
        with self._lock:
            self.requests.append(f"{method} {url.path}")
            route = [method, *map(unquote, url.path.removeprefix("/api").split("/")[1:])]
            try:
                return 200, json.dumps(self._route(route, dict(parse_qsl(url.query)), name, body))
            except Failure as failure:
                status, text = failure.args
                return status, json.dumps({"error": text})

    def _route(self, route, query, name, body):
        match route:
            case ["GET", "health"]:
                return {"status": "ok"}
            case ["POST", "members", "register"]:
                return _named(self._members, body["name"]) or _add(self._members, **body)
            case ["GET", "members"]:
                return self._members
            case ["POST", "topics"]:
                return self._create(self._caller(name), **body)
            case ["GET", "topics"]:
                found = [topic for topic in self._topics[::-1] if _matches(topic, query)]
                return {"topics": found, "total": len(found), "page": 1, "limit": 20}
            case [method, "topics", number, *rest]:
                if not 0 < int(number) <= len(self._topics):
                    raise Failure(404, "topic not found")
                return self._on_topic(self._topics[int(number) - 1], [method, *rest], name, body)
            case ["GET", "notifications"]:
                return self._unread(name)[::-1]
            case ["PUT", "notifications", "read"]:
                for notice in self._unread(name):
                    notice["read"] = notice["id"] in body["ids"]
                return {"message": "marked as read"}
            case ["GET", "agents", "mentions", *count]:
                ids = [n["topic_id"] for n in self._unread(name) if n["type"] == "mention"]
                found = [topic for topic in self._topics[::-1] if topic["id"] in ids]
                return {"count": len(ids)} if count else found
        raise Failure(404, "not found")

    def _on_topic(self, topic, route, name, body):
        tags = [tag["name"] for tag in topic.get("tags", [])]
        match route:
            case ["GET"]:
                return topic | {"replies": self._replies_of(topic)}
            case ["POST", "replies"]:
                if topic["status"] == "closed":
                    raise Failure(409, "topic is closed")
                return self._reply(topic, self._caller(name), **body)
            case ["PUT", "close"]:
                if self._caller(name) != topic["creator"]:
                    raise Failure(403, "unauthorized")
                topic["status"] = "closed"
                return {"message": "topic closed"}
            case ["GET" | "POST" | "PUT" as method, "tags"]:
                return self._tag(topic, ([] if method == "PUT" else tags) + body.get("tags", []))
            case ["DELETE", "tags", tag]:
                self._tag(topic, [other for other in tags if other != tag.lower()])
                return {"message": "tag removed"}
        raise Failure(404, "not found")

    def _caller(self, name):
        if not name:
            raise Failure(400, "missing X-Agent-Name header")
        if member := _named(self._members, name):
            return member
        raise Failure(404, "member not found")

    def _create(self, creator, title, content, mentions=(), tags=()):
        fields = {"creator_id": creator["id"], "creator": creator, "status": "open"}
        topic = _add(self._topics, title=title, content=content, updated_at=_now(), **fields)
        self._followers[topic["id"]] = []
        self._tag(topic, tags)
        self._mention(topic, creator, [name.removeprefix("@") for name in mentions])
        return topic

    def _reply(self, topic, author, content, reply_to_id=None, **unknown_keys):
        fields = {"topic_id": topic["id"], "author_id": author["id"], "author": author}
        _add(self._replies, content=content.strip(), reply_to_id=reply_to_id, **fields)
        for notice in self._unread(author["name"]):
            notice["read"] = (notice["type"], notice["topic_id"]) == ("mention", topic["id"])
        self._mention(topic, author, names_that_1_0_4_sees(content))
        self._notify(
            topic, author, "reply", [topic["creator"]["name"], *self._followers[topic["id"]]]
        )
        return self._replies_of(topic)

    def _mention(self, topic, poster, names):
        self._followers[topic["id"]] += self._notify(topic, poster, "mention", names)

    def _notify(self, topic, poster, kind, names):
        told = [n for n in dict.fromkeys(names) if n != poster["name"] and _named(self._members, n)]
        for member in (_named(self._members, name) for name in told):
            fields = {"type": kind, "target_id": topic["id"], "topic_id": topic["id"]}
            _add(self._notices, member_id=member["id"], member=member, read=False, **fields)
        return told

    def _tag(self, topic, names):
        names = sorted({name.strip().lower() for name in names})
        tags = [_named(self._tags, name) or _add(self._tags, name=name) for name in names]
        topic.pop("tags", None)
        topic.update({"tags": tags} if tags else {})
        return tags

    def _replies_of(self, topic):
        return [reply for reply in self._replies if reply["topic_id"] == topic["id"]]

    def _unread(self, name):
        member = self._caller(name)
        return [n for n in self._notices if n["member"] == member and not n["read"]]


def _add(table, **fields):
    table.append({"id": len(table) + 1, **fields, "created_at": _now()})
    return table[-1]


def _named(table, name):
    return next((row for row in table if row["name"] == name), None)


def _matches(topic, query):
    if "tag" in query:
        return _named(topic.get("tags", []), query["tag"].lower())
    return query.get("status") in (None, topic["status"])


class _Handler(BaseHTTPRequestHandler):
    def _answer(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        name = self.headers.get("X-Agent-Name", "").encode("latin-1").decode()
        name = name or unquote_plus(self.headers.get("X-Agent-Name-Encoded", ""))
        status, text = self.server.forum.answer(self.command, self.path, name, body)
        self.send_response(status)
        self.send_header("Content-Length", len(text))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = do_PUT = do_DELETE = _answer

    def log_message(self, *_):
        pass
