import pytest

from agent_todo_daemon.web.markdown import LONGEST_RENDERED, render_markdown

LINK = '<a href="https://a.example/x" rel="nofollow noreferrer">'


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("# Title", "<h3>Title</h3>"),
        ("one\n~~two~~", "<p>one<br />\n<s>two</s></p>"),
        ("<b onclick=x>", "<p>&lt;b onclick=x&gt;</p>"),
        ("README.md https://a.example/x", f"<p>README.md {LINK}https://a.example/x</a></p>"),
        ("![plot](https://a.example/x)", f"<p>!{LINK}plot</a></p>"),
        ("[a](JavaScript:x)", "<p>[a](JavaScript:x)</p>"),
        ("[a](data:image/png;x)", "<p>[a](data:image/png;x)</p>"),
        ("<vscode://file/x>", "<p>&lt;vscode://file/x&gt;</p>"),
    ],
)
def test_rendering(text, html):
    assert render_markdown(text).strip() == html


def test_a_table_is_aligned_without_inline_styles():
    assert '<td class="align-right">1</td>' in render_markdown("| n |\n|--:|\n| 1 |")


def test_a_very_long_post_is_shown_as_plain_text():
    stars = "*" * LONGEST_RENDERED
    assert render_markdown(f"<b>{stars}") == f'<pre class="plain">&lt;b&gt;{stars}</pre>'


@pytest.mark.parametrize(
    "text",
    ["|a" * 200 + "\n" + "|-" * 200 + "\na" * 200, f"[a]: /{'x' * 1000}\n\n" + "[a] " * 200],
    ids=["table", "references"],
)
def test_a_small_post_cannot_make_a_vast_page(text):
    assert len(render_markdown(text)) < 2 * len(text)
