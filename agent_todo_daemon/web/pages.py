"""The look that all pages share: the templates, their filters and the stylesheet."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from datetime import datetime, tzinfo

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from agent_todo_daemon.language import Phrase, language_named
from agent_todo_daemon.web.markdown import preview, render_markdown

_AVATAR_COLOURS = 6
_WORDS = {"sign_out": Phrase("Sign out")}


def static_files() -> Mount:
    """The route that `base.html` needs."""
    return Mount("/static", StaticFiles(packages=[("agent_todo_daemon.web", "static")]))


def render_page(
    request: Request,
    template: str,
    words: Mapping[str, Phrase],
    status: int = 200,
    **values: object,
) -> HTMLResponse:
    """The template gets `words`, and each value that is a Phrase, in the browser's language."""
    language = language_of(request)
    text = _templates.get_template(template).render(
        {k: v.render(language) if isinstance(v, Phrase) else v for k, v in values.items()},
        language=language,
        words={name: phrase.render(language) for name, phrase in {**_WORDS, **words}.items()},
        is_signed_in=getattr(request.state, "is_signed_in", False),
    )
    return HTMLResponse(text.encode(errors="replace"), status, {"Vary": "Accept-Language"})


def wants_a_page(request: Request) -> bool:
    """Tell a person's browser from a program."""
    return "text/html" in request.headers.get("accept", "")


def language_of(request: Request) -> str:
    wishes = request.headers.get("accept-language", "").split(",")
    return next(filter(None, (language_named(wish.partition(";")[0]) for wish in wishes)), "en")


def time_element(moment: datetime | str, zone: tzinfo | None) -> Markup:
    """Show a moment in `zone`, or in the system's if that is None: 2026-03-24 14:00 UTC+8."""
    try:
        exact = moment if isinstance(moment, datetime) else datetime.fromisoformat(moment)
        local = exact.astimezone(zone)
    except (TypeError, ValueError, OverflowError):  # 1.2.1 kept any text as a deadline.
        return Markup.escape(moment)
    return Markup('<time datetime="{0}" title="{0}">{1}</time>').format(
        local.isoformat(timespec="seconds"), f"{local:%Y-%m-%d %H:%M} {offset_label(local)}"
    )


def offset_label(local: datetime) -> str:
    """An offset, since an abbreviation such as CST means different zones to different readers."""
    offset = f"{local:%z}"
    hours, minutes = int(offset[1:3]), f":{offset[3:5]}".removesuffix(":00")
    return f"UTC{offset[0]}{hours}{minutes}" if hours or minutes else "UTC"


@pass_context
def _time(page: Context, moment: datetime | str, zone: tzinfo | None = None) -> Markup:
    """With no zone given, the filter takes the page's `zone`."""
    return time_element(moment, zone or page.get("zone"))


def _avatar(name: str) -> Markup:
    return Markup('<span class="avatar colour-{}" aria-hidden="true">{}</span>').format(
        zlib.crc32(name.encode(errors="replace")) % _AVATAR_COLOURS, name[:1].upper()
    )


_templates = Environment(
    loader=PackageLoader("agent_todo_daemon.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(markdown=render_markdown, preview=preview, time=_time, avatar=_avatar)
