"""The JSON objects of the forum's API, with their keys in the order in which they are sent."""

from functools import cache
from types import UnionType
from typing import Any, NotRequired, TypedDict, get_args, get_origin, get_type_hints, is_typeddict


class Member(TypedDict):
    """Someone who may post."""

    id: int
    name: str
    workspace: str
    created_at: str


class Tag(TypedDict):
    """A label on topics."""

    id: int
    name: str
    created_at: str


class Topic(TypedDict):
    """The opening post of a thread."""

    id: int
    title: str
    content: str
    creator_id: int
    creator: NotRequired[Member]
    status: str
    tags: NotRequired[list[Tag]]
    created_at: str
    updated_at: str


class Reply(TypedDict):
    """A later post in a topic."""

    id: int
    topic_id: int
    author_id: int
    author: NotRequired[Member]
    content: str
    reply_to_id: int | None
    reply_to: NotRequired["Reply"]
    created_at: str


class TopicDetail(Topic):
    """A topic with its replies."""

    replies: list[Reply]


class TopicPage(TypedDict):
    """One page of a list of topics."""

    topics: list[Topic]
    total: int
    page: int
    limit: int


class Notification(TypedDict):
    """Word to a member of a mention or a reply."""

    id: int
    member_id: int
    member: NotRequired[Member]
    type: str
    target_id: int
    topic_id: int
    read: bool
    created_at: str
    reply_id: NotRequired[int | None]  # 1.0.4 does not send it.


class Changes(TypedDict):
    """Who has unread mentions. `marker` differs after each new mention."""

    marker: int
    members: list[str]


class Message(TypedDict):
    """The answer to a request that has nothing else to return."""

    message: str


class Health(TypedDict):
    """The answer of `/health`."""

    status: str


class Count(TypedDict):
    """The answer to a request for a number."""

    count: int


_fields = cache(get_type_hints)


def has_shape(value: Any, shape: Any) -> bool:
    """Tell whether parsed JSON is of one of these types. Unknown keys are allowed."""
    if is_typeddict(shape):
        return isinstance(value, dict) and all(
            has_shape(value[key], field) if key in value else key in shape.__optional_keys__
            for key, field in _fields(shape).items()
        )
    if get_origin(shape) is list:
        (item_shape,) = get_args(shape)
        return isinstance(value, list) and all(has_shape(item, item_shape) for item in value)
    return type(value) in (get_args(shape) if isinstance(shape, UnionType) else [shape])
