"""The prose of the forum's pages."""

from __future__ import annotations

from agent_todo_daemon.forum.rules import Rejection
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
}

BLANK_FIELD = "a field is blank"

_ONLY_THE_CREATOR = Phrase("Only the member who created this topic can close it.")
_NO_SUCH_PAGE = Phrase("There is no such page.")
_EXPLANATIONS = {
    BLANK_FIELD: Phrase("Fill in each required field."),
    "topic is closed": WORDS["is_closed"],
    "unauthorized": _ONLY_THE_CREATOR,
    "member not found": _ONLY_THE_CREATOR,  # The other forms register a new name.
    "topic not found": Phrase("There is no such topic."),
    "invalid id": _NO_SUCH_PAGE,
    "not found": _NO_SUCH_PAGE,
}


def explain(rejection: Rejection) -> Phrase:
    other = Phrase("That did not work: {reason}.", reason=rejection.text)
    return _EXPLANATIONS.get(rejection.text, other)
