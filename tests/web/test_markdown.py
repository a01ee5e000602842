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
        ("**注意：**周五", "<p><strong>注意：</strong>周五</p>"),
        ("见**“计划”**和*（附录）*吧", "<p>见<strong>“计划”</strong>和<em>（附录）</em>吧</p>"),
        ("**甲：**一，**乙：**2", "<p><strong>甲：</strong>一，<strong>乙：</strong>2</p>"),
        (
            "用**`make`**跑~~旧的。~~新",
            "<p>用<strong><code>make</code></strong>跑<s>旧的。</s>新</p>",
        ),
        ("**a:**b 三 * 四 * 五", "<p>**a:**b 三 * 四 * 五</p>"),
        ("见https://a.example/x，然后", f"<p>见{LINK}https://a.example/x</a>，然后</p>"),
        ("（https://a.example/x）。", f"<p>（{LINK}https://a.example/x</a>）。</p>"),
        ("<vscode://file/x>", "<p>&lt;vscode://file/x&gt;</p>"),
    ],
)
def test_rendering(text, html):
    assert render_markdown(text).strip() == html


def test_an_address_may_hold_chinese():
    assert ">https://a.example/维基</a>。" in render_markdown("https://a.example/维基。")


def test_a_task_list_has_boxes():
    html = render_markdown("- [ ] <b>\n- [x] done")
    assert (html.count('type="checkbox"'), html.count('checked="checked"')) == (2, 1)
    assert "&lt;b&gt;" in html


def test_only_the_given_members_mentions_are_marked():
    html = render_markdown("＠Ann请看 @bob @<b>", ["ann", "<b>"])
    mark = '<mark class="mention">{}</mark>'.format
    assert html == f"<p>{mark('＠Ann')}请看 @bob {mark('@&lt;b&gt;')}</p>\n"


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


@pytest.mark.parametrize(
    ("address", "prose"),
    [
        ("https://example.org", "查看"),
        ("https://example.org/pull/12", "看看"),
        ("https://example.org/a.html", "和这个"),
        ("https://example.org/wiki/中国2024年", "，好"),
        ("https://example.org/?q=回滚", " 好"),
    ],
)
@pytest.mark.parametrize("before", ["", "见"])
def test_a_link_ends_where_chinese_prose_goes_on(before, address, prose):
    assert f">{address}</a>{prose}</p>" in render_markdown(before + address + prose)
