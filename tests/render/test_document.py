import html
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt  # rich brings it

from flake8_e2e_coverage._render.document import (
    Bullets,
    Code,
    Grid,
    Heading,
    Paragraph,
    Span,
    as_lines,
    as_markdown,
    plain,
)

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
BLOCKS = [
    Heading("Title"),
    Bullets([[Span("a_b", "code"), Span(" one")], [Span("two", "strong")]], more=1),
    Paragraph([Span("Text.")]),
    Grid([[Span("x"), Span("long")], [Span("row"), Span("1")]]),
    Code(["f()"]),
]


def table(*rows):
    return Grid([list(map(Span, row)) for row in rows])


def test_as_text():
    assert plain(as_lines(BLOCKS)) == "Title\n  a_b one\n  two\n  and 1 more\n\nText.\n\nx    long\nrow     1\n\nf()\n"


def test_as_markdown():
    assert as_markdown(BLOCKS) == (
        "### Title\n\n- `a_b` one\n- **two**\n- and 1 more\n\nText.\n\n"
        "| x | long |\n| :-- | :-: |\n| row | 1 |\n\n```python\nf()\n```\n"
    )


def test_a_wide_table_continues_below_with_its_row_names():
    lines = as_lines([table(["n", "aaa", "bbb", "cccccccccccc"], ["r", "1", "2", "3"])], width=11)
    assert plain(lines) == "n  aaa  bbb\nr    1    2\n\nn  cccccccccccc\nr             3\n"


def test_columns_line_up_by_the_width_on_screen():
    lines = as_lines([table(["模型", "1"], ["e\u0301", "2"], ["\x1b", "3"])])
    assert plain(lines) == "模型  1\ne\u0301     2\n\\x1b  3\n"


PIECES = [*"\\`*_[]()<>|~#!&-+.=:$ a1", "```", "**", "<b>", "&amp;", "](x)", "1. ", "---", "    "]


@pytest.mark.parametrize(
    ("block", "tags"),
    [
        (lambda text: Heading(text), "h3"),
        (lambda text: Paragraph([Span(text)]), "p"),
        (lambda text: Bullets([[Span(text, "code")]]), "ul li code"),
        (lambda text: table([text]), "table thead tr th"),
        (lambda text: Code([text]), "pre code"),
    ],
)
@given(text=st.lists(st.sampled_from(PIECES), max_size=5).map("".join).filter(str.strip))
@example(text="a #")
@example(text="- -")
@example(text="1) a")
def test_users_text_stays_text_in_markdown(block, tags, text):
    page = MARKDOWN.render(as_markdown([block(text)]))
    assert set(re.findall(r"<(\w+)", page)) <= set(tags.split())
    assert html.unescape(re.sub("<.*?>", "", page)).replace("\u200b", "").strip() == text.strip()


def test_markdown_notifies_nobody_and_links_nowhere():
    text = as_markdown([Paragraph([Span("@team #12 https://example.invalid\nx")])])
    assert not re.search(r"@t|#12|://", text) and text.count("\n") == 1
