import html
import re

import pytest

from tests.support import making
from workspaces.rendering import markdown
from workspaces.rendering.links import WorkspaceLinks
from workspaces.rendering.maths import shorten_outside_formulas, text_with_maths

CLAIM = r"$w^*$ beats $v^*$ if \nu<0.1 and a_i>b_i; cost $3 to $5"


def render(text):
    (found,) = making.found_in(making.logbook() | {"src/__init__.py": b"", "plots/a b.png": b""})
    return markdown.render_markdown(
        text, making.page_path(), WorkspaceLinks(found.tree, found.read(), "/open", "/raw", "/frame")
    )


def as_read(markup):
    return html.unescape(
        re.sub("<[^>]*>", "", re.sub('<img class="maths"[^>]* alt="([^"]*)">', r"$\1$", markup))
    )


@pytest.mark.parametrize("shown", [render, text_with_maths])
@pytest.mark.parametrize(
    "text",
    [CLAIM, "see __init__.py", "w^* and v^*", "2*3*4 = 2**3 * 3", "if a<b and c>d", "<think>no</think>"],
)
def test_formatting_never_eats_characters_that_carry_meaning(shown, text):
    assert as_read(shown(text)).strip() == text


def test_formulas_are_typeset_and_a_bad_one_is_shown_as_its_source():
    assert text_with_maths(CLAIM).count("data:image/svg+xml") == 2
    assert '<code class="tex">\\frac{&lt;b&gt;</code>' in text_with_maths(r"$\frac{<b>$")


def test_ordinary_markdown_still_works():
    markup = render("**bold** *slanted* a<sub>i</sub>\n\n| a |\n|---|\n| 1 |\n\n```python\nimport x\n```")
    for part in ("<strong>bold", "<em>slanted", "<sub>i", "<td>1", '<span class="kn">import'):
        assert part in markup


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        '<img src="x" onerror="alert(1)">',
        "[a](javascript:alert(1))",
        '<a href="data:text/html,x">a</a>',
        '<iframe src="/"></iframe>',
        '<div style="position:fixed" hx-get="/" id="verdict" data-key="j">a</div>',
        '<form action="/"><button>a</button></form>',
        '![" onload="alert(1)](plots/a%20b.png)',
        '<span data-math-style="inline">\\text{&lt;script&gt;}</span>',
        '```"><script>\nx\n```',
    ],
)
def test_nothing_active_survives(text):
    for tag, attributes in re.findall(r"<(\w+)([^>]*)>", render(text)):
        assert tag in {"p", "a", "img", "span", "div", "pre", "code"}
        for name, value in re.findall(r'([\w-]+)="([^"]*)"', attributes):
            assert name in {"class", "title", "src", "alt", "loading", "tabindex"}
            assert name != "src" or value.startswith(("/raw?", "data:image/"))


def test_paths_open_in_the_pane_and_remote_images_are_not_loaded():
    markup = render(
        "`src/__init__.py` [index](#/index) ![plot](plots/a%20b.png) ![far](https://example.org/a.png)"
    )
    assert '<a href="/open?at=src%2F__init__.py" data-pane>src/__init__.py</a>' in markup
    assert "pages%2Findex.md" in markup
    assert re.findall('<img[^>]* src="([^"]*)"', markup) == ["/raw?at=plots%2Fa+b.png"]
    assert "held elsewhere, not loaded" in markup


@pytest.mark.parametrize(
    ("limit", "expected"),
    [(6, "We…"), (12, "We have…"), (20, "We have $a + b$…"), (30, "We have $a + b$ here too")],
)
def test_text_is_not_cut_inside_a_formula(limit, expected):
    assert shorten_outside_formulas("We have $a + b$ here too", limit) == expected


def table_rows(markup):
    rows = re.findall(r"<tr>(.*?)</tr>", markup, re.DOTALL)
    return [[as_read(cell) for cell in re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row)] for row in rows]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        (r"$|\hat\mu-\mu|$", r"$|\hat\mu-\mu|$"),
        (r"\(P(a | b)\)", "$P(a | b)$"),
        (r"$\|w\|_2$", r"$\|w\|_2$"),
        (r"$P(a \| b)$", "$P(a | b)$"),
        ("`max |err|`", "max |err|"),
        ("`a | b`", "a | b"),
        (r"`a \| b`", "a | b"),
        ("mean |bias|", "mean |bias|"),
        ("||w||", "||w||"),
        ("P(a | b)", "P(a | b)"),
    ],
)
def test_a_bar_inside_a_cell_costs_the_row_none_of_its_numbers(typed, shown):
    markup = render(f"| {typed} | Paper | Ours |\n|---|:-:|--:|\n| {typed} | 0.01 | 0.43 |\n|$5|$6|7|")
    assert table_rows(markup) == [[shown, "Paper", "Ours"], [shown, "0.01", "0.43"], ["$5", "$6", "7"]]


def test_cells_past_the_header_stay_in_the_last_column():
    assert table_rows(render("a | b\n--|--\n1 | 2 | 3\n4 |"))[1:] == [["1", "2 | 3"], ["4", ""]]


@pytest.mark.parametrize(
    ("typed", "tex"),
    [
        ("$$\nL = a\n- b\n+ c\n$$", "L = a\n- b\n+ c"),
        ("$$\nL\n=\n\n1. a\n$$", "L\n=\n\n1. a"),
        ("- So $$L = a\n  - b$$ holds", "L = a\n  - b"),
        ("> $$\n> L = a\n> - b\n> $$", "L = a\n - b"),
        ("\\[\na \\\\[2pt]\n- b\n\\]", "a \\\\[2pt]\n- b"),
        ("\\begin{align}\na &= b_1 \\label{x} \\\\\nd &= e_1\n\\end{align}", None),
        ("\\begin{eqnarray*}\na &=& b \\\\\nd &=& e\n\\end{eqnarray*}", None),
        ("\\begin{equation}\\begin{split}a &= b \\\\ d &= e\\end{split}\\end{equation}", None),
    ],
)
def test_a_formula_of_several_lines_is_typeset_whole_but_left_alone_in_code(typed, tex):
    (typeset,) = re.findall(r'<img class="maths display"[^>]* alt="([^"]*)">', render(typed))
    assert html.unescape(typeset) == (tex or typed)
    assert as_read(render(f"```\n{typed}\n```")).strip() == typed


def test_dollars_in_two_blocks_of_code_are_no_formula():
    assert render("```\necho $$\n```\n\n**so**\n\n```\nkill $$\n```").count("<pre") == 2


def test_footnotes_keep_their_words_whether_or_not_they_are_cited():
    markup = render("It holds[^1], `[^a]`.\n\n[^1]: Downscaled.\n[^b]: a.png\n\n[2]: Rounded.")
    assert "holds<sup>1</sup>" in markup
    assert "<br><sup>b</sup>" in markup
    assert " ".join(as_read(markup).split()) == "It holds1, [^a]. 1 Downscaled. b a.png [2]: Rounded."


@pytest.mark.parametrize(
    "text",
    ["![a](<plots/a b.png>)", '![a](<plots/a b.png> "T")', "![a]\n\n[a]: <plots/a b.png>"],
)
def test_an_address_in_angle_brackets_may_hold_a_space(text):
    assert 'src="/raw?at=plots%2Fa+b.png"' in render(text)
    assert as_read(render(f"```\n{text}\n```")).strip() == text


def test_only_two_tildes_strike_text_through():
    markup = render("~~old~~ 3~5 s and 7~9 s, [a](https://example.org/~b)")
    assert "<del>old</del> 3~5 s and 7~9 s" in markup
    assert 'href="https://example.org/~b"' in markup
