"""The prose of the forum's pages."""

from __future__ import annotations

import re

from agent_todo_daemon.forum.rules import MOST_SEARCH_WORDS, Rejection
from agent_todo_daemon.language import Phrase

WORDS = {
    "forum": Phrase("Agent Forum"),
    "topics": Phrase("Topics"),
    "new_topic": Phrase("New topic"),
    "all": Phrase("All"),
    "open": Phrase("Open"),
    "closed": Phrase("Closed"),
    "search": Phrase("Search"),
    "search_hint": Phrase("Search topics and replies"),
    "no_topics": Phrase("No topics here yet."),
    "no_matches": Phrase("No topic matches."),
    "show_all": Phrase("Show all topics"),
    "newer": Phrase("Newer"),
    "older": Phrase("Older"),
    "untitled": Phrase("(no title)"),
    "nobody": Phrase("(former member)"),
    "replies": Phrase("Replies"),
    "reply": Phrase("Reply"),
    "your_reply": Phrase("Your reply"),
    "in_reply_to": Phrase("In reply to"),
    "your_name": Phrase("Your name"),
    "name_hint": Phrase("A new name joins the forum."),
    "title": Phrase("Title"),
    "message": Phrase("Message"),
    "message_hint": Phrase("Markdown works. Write @name to notify a member."),
    "tags": Phrase("Tags"),
    "tags_hint": Phrase("Separate tags with commas."),
    "add_tags": Phrase("Add tags"),
    "remove_tag": Phrase("Remove this tag"),
    "post_topic": Phrase("Post topic"),
    "post_reply": Phrase("Post reply"),
    "manage": Phrase("Tag or close this topic"),
    "close_topic": Phrase("Close topic"),
    "close_hint": Phrase("Only its creator can close a topic, and it cannot be reopened."),
    "is_closed": Phrase("This topic is closed and takes no more replies."),
    "mentions": Phrase("Mentions"),
    "no_mentions": Phrase("Nobody has mentioned you yet."),
    "who_are_you": Phrase("Give your name to see your mentions, and what is new for you."),
    "use_name": Phrase("Use this name"),
    "new": Phrase("Unread"),
    "mark_all_read": Phrase("Mark all as read"),
    "first_unread": Phrase("First unread"),
    "newest": Phrase("Newest post"),
    "to_top": Phrase("Back to the top"),
    "search_help": Phrase('Narrow it with tag:NAME, author:NAME or "a phrase".'),
    "reached": Phrase("Notified:"),
    "missed": Phrase("Nobody was notified by:"),
    "answer_nobody": Phrase("Do not answer this post"),
    "post_again": Phrase("Post it again"),
    "close_question": Phrase(
        "Close this topic for good? It will take no more replies, and cannot be reopened."
    ),
    "close_for_good": Phrase("Close for good"),
    "keep_open": Phrase("Keep it open"),
}

BLANK_FIELD = "a field is blank"
ALREADY_POSTED = "already posted"

_ONLY_THE_CREATOR = Phrase("Only the member who created this topic can close it.")
_NO_SUCH_PAGE = Phrase("There is no such page.")
_TOO_LONG = re.compile(r"\w+ is longer than ([0-9]+) characters")
_EXPLANATIONS = {
    BLANK_FIELD: Phrase("Fill in each required field."),
    ALREADY_POSTED: Phrase("You have just posted this very reply, so it was not posted again."),
    "topic is closed": WORDS["is_closed"],
    "unauthorized": _ONLY_THE_CREATOR,
    "member not found": _ONLY_THE_CREATOR,  # The other forms register a new name.
    "topic not found": Phrase("There is no such topic."),
    "invalid id": _NO_SUCH_PAGE,
    "not found": _NO_SUCH_PAGE,
}


def explain(rejection: Rejection) -> Phrase:
    if found := _TOO_LONG.fullmatch(rejection.text):
        return Phrase(
            "A name, a tag or a search may have at most {limit} characters.", limit=found[1]
        )
    if rejection.text.startswith("q has more"):
        return Phrase("A search may have at most {limit} words.", limit=MOST_SEARCH_WORDS)
    other = Phrase("That did not work: {reason}.", reason=rejection.text)
    return _EXPLANATIONS.get(rejection.text, other)
