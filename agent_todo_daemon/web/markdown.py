"""Users' Markdown as HTML that runs nothing and loads nothing."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.tasklists import tasklists_plugin

from agent_todo_daemon.forum.mentions import Roster
from agent_todo_daemon.language import shortened
from agent_todo_daemon.web.markdown_chinese import chinese_plugin

# Rendering more would keep the server busy for seconds.
LONGEST_RENDERED = 100_000
_MOST_TABLE_CELLS = 30_000

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):", re.IGNORECASE)


class _Renderer(MarkdownIt):
    """A Markdown parser with our own rule for which links are allowed."""

    def validateLink(self, url: str) -> bool:
        found = _SCHEME.match(url.strip())
        return not found or found[1].lower() in ("http", "https", "mailto")


def _fit_into_a_page(state: StateCore) -> None:
    for block in state.tokens:
        if block.type in ("heading_open", "heading_close"):
            block.tag = f"h{min(int(block.tag[1]) + 2, 6)}"  # The page has the first two levels.
        if style := block.attrs.pop("style", None):  # The security policy forbids inline styles.
            block.attrSet("class", str(style).replace("text-align:", "align-"))
        for inline in block.children or []:
            if inline.type == "link_open":
                inline.attrSet("rel", "nofollow noreferrer")


def _mark_mentions(state: StateCore) -> None:
    if state.env["mentioned"]:
        roster = Roster(state.env["mentioned"])
        for block in state.tokens:
            if block.children:
                block.children = list(_with_marks(block.children, roster))


def _with_marks(tokens: list[Token], roster: Roster) -> Iterator[Token]:
    is_in_link = False
    for token in tokens:
        is_in_link = {"link_open": True, "link_close": False}.get(token.type, is_in_link)
        if token.type != "text" or is_in_link:
            yield token
            continue
        done = 0
        for start, end, _, member in roster.mentions_in(token.content):
            if member:
                yield Token("text", "", 0, content=token.content[done:start])
                yield Token("mention_open", "mark", 1, attrs={"class": "mention"})
                yield Token("text", "", 0, content=token.content[start:end])
                yield Token("mention_close", "mark", -1)
                done = end
        yield Token("text", "", 0, content=token.content[done:])


# Without its rule, an image is shown as a link to it. References could repeat one long address
# thousands of times.
_renderer = _Renderer("gfm-like", {"html": False, "breaks": True}).disable(["image", "reference"])
_renderer.use(chinese_plugin).use(tasklists_plugin)
_renderer.core.ruler.push("mark_mentions", _mark_mentions)
_renderer.core.ruler.push("fit_into_a_page", _fit_into_a_page)
if _renderer.linkify:
    _renderer.linkify.set({"fuzzy_link": False})  # README.md and setup.py are not sites.


def render_markdown(text: str, mentioned: Collection[str] = ()) -> Markup:
    """Mentions of the members in `mentioned` are marked."""
    if len(text) > LONGEST_RENDERED or _possible_table_cells(text) > _MOST_TABLE_CELLS:
        return Markup('<pre class="plain">{}</pre>').format(text)
    return Markup(_renderer.render(text, {"mentioned": mentioned}))


def preview(text: str, length: int) -> str:
    """Return the start of a text as one line, without the signs of its Markdown."""
    return shortened(render_markdown(text[: 4 * length]).striptags(), length)


def _possible_table_cells(text: str) -> int:
    """Short rows are padded to the header's width, so a small text can make a vast table."""
    blocks = (block.splitlines() for block in text.split("\n\n"))
    return sum(len(rows) * max(row.count("|") for row in rows) for rows in blocks if rows)
