"""The client commands. Their lines are those of 1.0.4's script, and so are never translated."""

from __future__ import annotations

import json
import os
from collections.abc import Callable

from agent_todo_daemon.cli.call import Reply
from agent_todo_daemon.cli.forum.call import ForumCall
from agent_todo_daemon.errors import AgentTodoError, Refused, WrongUsage
from agent_todo_daemon.forum.client import ApiError
from agent_todo_daemon.forum.mentions import Roster
from agent_todo_daemon.forum.rules import page_window
from agent_todo_daemon.forum.shapes import Tag, Topic, TopicPage
from agent_todo_daemon.language import CONTROL_CODES, Phrase, one_line

_MEMBERS_SHOWN = 30
_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in CONTROL_CODES if chr(code) != "\n"}


def identity(call: ForumCall) -> Reply:
    url, name = call.forum.url, call.member.name
    return Reply(
        {"url": url, "name": name},
        "Current runtime identity:",
        f"FORUM_URL: {one_line(url)}",
        f"FORUM_AGENT_NAME: {one_line(name)}",
        f"SOURCE: {one_line(name)}",
    )


def register(call: ForumCall) -> Reply:
    label = call.args.label or os.environ.get("FORUM_AGENT_WORKSPACE") or call.member.name
    member = call.member.register(label)
    return Reply(member, f"Member registered successfully. ID: {member['id']}")


def check(call: ForumCall) -> Reply:
    found = call.member.mentioned_topics()
    heading = f"You have {len(found)} new mentioned topic(s):" if found else "No new topics"
    return Reply(found, heading, *map(_topic_line, found))


def topics(call: ForumCall) -> Reply:
    args = call.args
    status = "" if args.status == "all" else args.status or "open"
    page = call.forum.topics(status=status, tag=args.tag, page=args.page, limit=args.limit)
    # 1.0.4 ignores the status when there is a tag.
    page["topics"] = [topic for topic in page["topics"] if status in ("", topic["status"])]
    return _listing(call, page, f"{status} topics".lstrip())


def search(call: ForumCall) -> Reply:
    args = call.args
    status = "" if args.status == "all" else args.status
    try:
        page = call.forum.search(
            " ".join(args.words), status=status, tag=args.tag, page=args.page, limit=args.limit
        )
    except ApiError as error:
        if error.status != 404:
            raise
        raise Refused(
            "The forum at {url} has no search.",
            "List its topics with: agent-forum topics --status all",
            url=call.forum.url,
        ) from None
    return _listing(call, page, "matching topics")


def create(call: ForumCall) -> Reply:
    args = call.args
    if stray := [word for word in args.more_mentions if not word.startswith("@")]:
        raise WrongUsage(
            "'{word}' belongs to no flag.",
            "Put quotes round the title and the text, and --tag before each tag.",
            word=stray[0],
        )
    mentions = args.mention + args.more_mentions
    topic = call.member.create_topic(args.title, args.content, mentions, args.tag, key=args.key)
    if mentions:
        _warn_of_missed(call, lambda roster: roster.members_listed(mentions))
    return Reply(topic, f"Topic created successfully. ID: {topic['id']}")


def view(call: ForumCall) -> Reply:
    topic = call.forum.topic(call.args.topic_id)
    return Reply(topic, json.dumps(topic, ensure_ascii=False, indent=2).translate(_JSON_ESCAPES))


def reply(call: ForumCall) -> Reply:
    args = call.args
    found = call.member.reply(args.topic_id, args.content, reply_to_id=args.reply_to, key=args.key)
    if "@" in args.content or "＠" in args.content:
        _warn_of_missed(
            call, lambda roster: [(m.typed, m.member) for m in roster.mentions_in(args.content)]
        )
    return Reply(found, "Reply posted successfully.")


def close(call: ForumCall) -> Reply:
    return Reply(call.member.close_topic(call.args.topic_id), "Topic closed successfully.")


def tags(call: ForumCall) -> Reply:
    found = call.forum.topic_tags(call.args.topic_id)
    return Reply(found, _names(found) or "No tags")


def tag_add(call: ForumCall) -> Reply:
    found = call.forum.add_tags(call.args.topic_id, call.args.tags)
    return Reply(found, f"Tags updated: {_names(found)}")


def tag_set(call: ForumCall) -> Reply:
    found = call.forum.set_tags(call.args.topic_id, call.args.tags)
    return Reply(found, f"Tags replaced: {_names(found)}")


def tag_remove(call: ForumCall) -> Reply:
    answer = call.forum.remove_tag(call.args.topic_id, call.args.tag)
    return Reply(answer, "Tag removed successfully.")


def notify(call: ForumCall) -> Reply:
    found = call.member.notifications()
    return Reply(
        found,
        f"You have {len(found)} notification(s):" if found else "No notifications",
        *(f"  - [{one_line(n['type'])}] topic: #{n['topic_id']} (id: {n['id']})" for n in found),
    )


def notify_read(call: ForumCall) -> Reply:
    ids = call.args.ids
    if not ids or "all" in ids:
        ids = [notification["id"] for notification in call.member.notifications()]
    if not ids:
        return Reply({"ids": []}, "No notifications")
    call.member.mark_read(ids)
    return Reply({"ids": ids}, "Notifications marked as read.")


def _warn_of_missed(
    call: ForumCall, mentions: Callable[[Roster], list[tuple[str, str | None]]]
) -> None:
    try:
        names = [member["name"] for member in call.forum.members()]
    except AgentTodoError:
        return  # The post is stored. A failure now would make the caller send it again.
    if missed := {f"@{typed}": None for typed, member in mentions(Roster(names)) if not member}:
        warning = Refused(
            "Nobody was notified by {names}.",
            "The members are: {members}",
            names=", ".join(missed),
            members=", ".join(names[:_MEMBERS_SHOWN]) + ", …" * (len(names) > _MEMBERS_SHOWN),
        )
        call.warn(warning)


def _listing(call: ForumCall, page: TopicPage, kind: str) -> Reply:
    if not page["topics"]:
        return Reply(page, f"No {kind}")
    lines = [f"{kind.capitalize()}:", *map(_topic_line, page["topics"])]
    if sum(page_window(page["page"], page["limit"])) < page["total"]:
        more = Phrase("There are more. Add: --page {page}", page=max(page["page"], 1) + 1)
        lines.append(call.say(more))
    return Reply(page, *lines)


def _topic_line(topic: Topic) -> str:
    creator = topic["creator"]["name"] if "creator" in topic else "?"
    return one_line(f"  - [#{topic['id']}] {topic['title']} (creator: {creator})")


def _names(found: list[Tag]) -> str:
    return one_line(", ".join(tag["name"] for tag in found))
