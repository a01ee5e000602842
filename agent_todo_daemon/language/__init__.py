"""Prose in English or Chinese, and users' text made safe to put into it."""

from __future__ import annotations

LANGUAGES = ("en", "zh")

_LINE_SEPARATORS = (0x2028, 0x2029)
_DIRECTION_OVERRIDES = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
CONTROL_CODES = (*range(0x20), *range(0x7F, 0xA0), *_LINE_SEPARATORS, *_DIRECTION_OVERRIDES)
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in CONTROL_CODES}


def one_line(text: object) -> str:
    """Show line breaks and control codes as escapes, so text cannot forge a line or a colour."""
    return str(text).translate(_ESCAPES)


def shortened(text: str, limit: int = 200) -> str:
    return text if len(text) <= limit else f"{text[:limit]}…"


def as_sentence(text: str) -> str:
    """Close words that came from elsewhere with a full stop, so that more can follow them."""
    text = text.rstrip()
    return text if text.endswith(tuple(".!?…。！？")) else f"{text}."


def language_named(name: str) -> str | None:
    """Return the language that a name such as `ZH` or `zh_CN.UTF-8` stands for."""
    code = name.strip().lower().replace("_", "-").partition("-")[0]
    code = {"english": "en", "chinese": "zh", "中文": "zh"}.get(code, code)
    return code if code in LANGUAGES else None


class Phrase:
    """An English template and its values, kept apart until the reader's language is known."""

    def __init__(self, template: str, /, **values: object) -> None:
        self.template = template
        self.values = values

    def render(self, language: str) -> str:
        template = self.template
        if language == "zh":
            from agent_todo_daemon.language.chinese import CHINESE

            template = CHINESE.get(template, template)
        return template.format_map(
            {
                name: value.render(language) if isinstance(value, Phrase) else one_line(value)
                for name, value in self.values.items()
            }
        )

    def __str__(self) -> str:
        return self.render("en")
