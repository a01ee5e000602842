"""A client for this forum and for agent-forum 1.0.4, with one method for each route."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Self, TypeVar, cast
from urllib.parse import quote, urlencode

from agent_todo_daemon.forum.shapes import (
    Changes,
    Count,
    Health,
    Member,
    Message,
    Notification,
    Reply,
    Tag,
    Topic,
    TopicDetail,
    TopicPage,
    has_shape,
)
from agent_todo_daemon.forum.transport import ApiError, Transport, Unreachable
from agent_todo_daemon.language import Phrase

__all__ = ["ApiError", "ForumClient", "Unreachable"]

_Shape = TypeVar("_Shape")


class ForumClient:
    """Acts as the member `name`. It keeps no connection, so threads may share it.

    Every call may raise `Unreachable` or `ApiError`. Credentials in `url` win over `token`.
    """

    def __init__(self, url: str, name: str = "", timeout: float = 10, *, token: str = "") -> None:
        self._transport = Transport(url, token)
        self.url = self._transport.url
        self.name = name
        self.timeout = timeout

    def acting_as(self, name: str) -> Self:
        other = copy.copy(self)
        other.name = name
        return other

    def health(self) -> Health:
        return self._call(Health, "GET", "/health")

    def register(self, workspace: str) -> Member:
        """Make `name` a member. One that exists is returned unchanged."""
        body = {"name": self.name, "workspace": workspace}
        return self._call(Member, "POST", "/api/members/register", body)

    def members(self) -> list[Member]:
        return self._call(list[Member], "GET", "/api/members")

    def set_workspace(self, member_id: int, workspace: str) -> Message:
        body = {"workspace": workspace}
        return self._call(Message, "PATCH", f"/api/members/{member_id:d}/workspace", body)

    def create_topic(
        self,
        title: str,
        content: str,
        mentions: Sequence[str] = (),
        tags: Sequence[str] = (),
        *,
        key: str = "",
    ) -> Topic:
        """A repeat with the same `key` posts nothing. 1.0.4 ignores the key."""
        body = {"title": title, "content": content, "mentions": [*mentions], "tags": [*tags]}
        return self._call(Topic, "POST", "/api/topics", body, key=key)

    def topics(
        self, *, status: str = "", tag: str = "", page: int = 1, limit: int = 20
    ) -> TopicPage:
        return self._page("/api/topics", status=status, tag=tag, page=page, limit=limit)

    def search(
        self, words: str, *, status: str = "", tag: str = "", page: int = 1, limit: int = 20
    ) -> TopicPage:
        """1.0.4 answers 404."""
        return self._page("/api/search", q=words, status=status, tag=tag, page=page, limit=limit)

    def topic(self, topic_id: int) -> TopicDetail:
        return self._call(TopicDetail, "GET", _topic(topic_id))

    def close_topic(self, topic_id: int) -> Message:
        return self._call(Message, "PUT", f"{_topic(topic_id)}/close", {})

    def reply(
        self,
        topic_id: int,
        content: str,
        *,
        reply_to_id: int | None = None,
        key: str = "",
        mention: bool = True,
        quiet: bool = False,
    ) -> list[Reply]:
        """Return every reply of the topic. `key` is as for `create_topic`.

        Without `mention` the reply mentions nobody, though the topic's followers hear of it.
        A `quiet` one notifies nobody at all. Either leaves the author's own mentions unread.
        1.0.4 ignores both.
        """
        body = {"content": content, "reply_to_id": reply_to_id, "mention": mention, "quiet": quiet}
        return self._call(list[Reply], "POST", f"{_topic(topic_id)}/replies", body, key=key)

    def topic_tags(self, topic_id: int) -> list[Tag]:
        return self._call(list[Tag], "GET", f"{_topic(topic_id)}/tags")

    def add_tags(self, topic_id: int, tags: Sequence[str]) -> list[Tag]:
        return self._call(list[Tag], "POST", f"{_topic(topic_id)}/tags", {"tags": [*tags]})

    def set_tags(self, topic_id: int, tags: Sequence[str]) -> list[Tag]:
        return self._call(list[Tag], "PUT", f"{_topic(topic_id)}/tags", {"tags": [*tags]})

    def remove_tag(self, topic_id: int, tag: str) -> Message:
        return self._call(Message, "DELETE", f"{_topic(topic_id)}/tags/{_escape(tag)}")

    def tags(self) -> list[Tag]:
        return self._call(list[Tag], "GET", "/api/tags")

    def topics_tagged(self, tag: str, *, page: int = 1, limit: int = 20) -> TopicPage:
        return self._page(f"/api/tags/{_escape(tag)}/topics", page=page, limit=limit)

    def notifications(self) -> list[Notification]:
        """Return the unread ones, newest first."""
        return self._call(list[Notification], "GET", "/api/notifications")

    def mark_read(self, ids: Sequence[int]) -> Message:
        return self._call(Message, "PUT", "/api/notifications/read", {"ids": [*ids]})

    def mentioned_topics(self) -> list[Topic]:
        return self._call(list[Topic], "GET", "/api/agents/mentions")

    def mention_count(self) -> int:
        return self._call(Count, "GET", "/api/agents/mentions/count")["count"]

    def changes(self, after: int | None = None, wait: float = 0) -> Changes:
        """Wait up to `wait` seconds for the marker to differ from `after`. 1.0.4 answers 404."""
        query = "" if after is None else f"?after={after:d}&wait={wait:.3f}"
        return self._call(Changes, "GET", f"/api/changes{query}", wait=wait)

    def _page(self, path: str, **query: str | int) -> TopicPage:
        given = {name: value for name, value in query.items() if value != ""}
        return self._call(TopicPage, "GET", f"{path}?{urlencode(given, errors='surrogatepass')}")

    def _call(
        self,
        shape: type[_Shape],
        method: str,
        target: str,
        body: object = None,
        *,
        key: str = "",
        wait: float = 0,
    ) -> _Shape:
        given = {"X-Agent-Name-Encoded": self.name, "Idempotency-Key": key}
        headers = {header: _escape(value) for header, value in given.items() if value}
        answer = self._transport.exchange(method, target, body, headers, self.timeout + wait)
        if not has_shape(answer, shape):
            raise Unreachable(self.url, Phrase("what answers there is not a forum"))
        return cast(_Shape, answer)


def _topic(topic_id: int) -> str:
    return f"/api/topics/{topic_id:d}"


def _escape(text: str) -> str:
    return quote(text, safe="", errors="surrogatepass")
