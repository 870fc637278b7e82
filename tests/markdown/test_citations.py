import random

import pytest

from models_app.markdown import Stream, render
from models_app.markdown.citations import Checker, pages_in
from tests.markdown.page import Page, assert_safe, text_of, unclosed
from tests.markdown.test_stream import END, FRAGMENTS, split

SOURCES = [
    {"number": 1, "title": 'Tides "<b>', "url": "https://www.tides.example/dover?a=1&b=2", "passage": ""},
    {"number": 2, "title": "Trip", "url": "/notes/7?at=120#passage", "passage": ""},
    {"number": 3, "title": "潮汐", "url": "https://zh.example/%E6%BD%AE_(sea)/", "passage": ""},
    {"number": 1200, "title": "Late", "url": "https://late.example", "passage": ""},
]
GIVEN = ["Read given.example/a, or (https://given.example/b). 看https://given.example/c吧", "Saved as [x](/notes/9)."]


def checker():
    return Checker(SOURCES, ["earlier.example"], GIVEN, "unsourced")


@pytest.mark.parametrize(
    ("text", "cited", "unsourced"),
    [
        ("High water [1].", {1}, []),
        ("High water[1][2]", {1, 2}, []),
        ("See [1, 3] and [9]", {1, 3}, ["[9]"]),
        ("See [2-4]", {2, 3}, ["[4]"]),
        ("涨潮【1】【3†source】，[2、8]", {1, 2, 3}, ["[8]"]),
        ("At https://late.example[1, 9].", {1, 1200}, ["[9]"]),
        ("See[^2] and[^9]", {2}, ["[9]"]),
        ("Take items[9], grid[8][9], v2[7], rows[i][9], x[0][9], a[8, 9] or split()[9].", set(), []),
        ("用items[9]取值", set(), []),
        ("涨潮[9]，退潮[1]，用Python【8】", {1}, ["[9]", "[8]"]),
        ("High water[9][1], at 06:12[8], (so they say)[7].[6]", {1}, ["[9]", "[8]", "[7]", "[6]"]),
        ("| a |\n|-|\n| **b [1]** |", {1}, []),
        ("In [2024] and [1200]", {1200}, []),
        ("x[0], [0, 1], [1-100], [3-1], [1-2-3], [a]", set(), []),
        ("`a[9]` `https://made.example`\n```\nb[1] https://made.example\n```\n$x[9]$", set(), []),
        ("[Tides](http://TIDES.example/dover?a=1&b=2#top)", {1}, []),
        ("[Trip](/notes/7) and <https://zh.example/潮_(sea)>", {2, 3}, []),
        ("https://tides.example/dover?a=2", set(), ["https://tides.example/dover?a=2"]),
        ("https://tides.example/", set(), ["https://tides.example/"]),
        ("[Trip](/notes/70)", set(), ["/notes/70"]),
        ("[[1]](https://made.example)", set(), ["https://made.example"]),
        ("See [1]\n\n[1]: https://made.example", set(), ["https://made.example"]),
        ("![chart](https://made.example/a.png)", set(), ["https://made.example/a.png"]),
        ('[a](https://late.example "> [9]")', {1200}, []),
        ("https://given.example/a https://given.example/b https://given.example/c [x](/notes/9)", set(), []),
        ("https://earlier.example <ada@example.com>", set(), []),
        ("https://given.example/d", set(), ["https://given.example/d"]),
    ],
)
def test_what_is_cited_and_what_is_marked(text, cited, unsourced):
    met = checker()
    html = met.check(render(text))
    assert (met.cited, list(met.unsourced)) == (cited, unsourced)
    assert ("unsourced" in html) == bool(unsourced)
    assert_safe(html)


def test_a_citation_becomes_a_link_and_an_unknown_one_gets_a_mark():
    assert checker().check(render("A [1] B [9]")) == (
        '<p>A <span class="citation"><a href="https://www.tides.example/dover?a=1&amp;b=2" '
        'title="Tides &quot;&lt;b&gt;" target="_blank" rel="noopener noreferrer">[1]</a></span> '
        'B [9]<small class="tag warning unsourced">unsourced</small></p>'
    )


def test_a_source_with_an_unsafe_address_is_no_link():
    source = {"number": 1, "title": "", "url": "javascript:alert(1)", "passage": ""}
    assert "href" not in Checker([source], [], [], "").check(render("[1]"))


@pytest.mark.parametrize(
    ("text", "pages"),
    [
        ("Pi is 3.14, or 3.1416 [a](/notes/9)", {"/notes/9"}),
        ("163.com 10.0.0.1/a http://wiki/b", {"163.com", "10.0.0.1/a", "wiki/b"}),
        ("7,a.example/x,b.example,8", {"a.example/x,b.example,8", "a.example/x", "b.example"}),
        ("x " * 32765 + "https://a.example/across-two-chunks", {"a.example/across-two-chunks"}),
    ],
    ids=["decimals", "hosts", "cells", "long"],
)
def test_the_pages_in_a_text(text, pages):
    assert pages_in([text]) == pages


def checked_page():
    page = Page()
    page.stream = Stream(checker().check)
    return page


def test_an_address_is_not_marked_while_it_is_still_arriving():
    page = checked_page()
    for letter in "See [the tides](https://tides.example/dover?a=1&b=2) or https://late.example and 【2】":
        page.feed(letter)
        assert "unsourced" not in page.html
    assert 'href="/notes/7?at=120#passage"' in page.html


@pytest.mark.parametrize("seed", range(100))
def test_any_text_stays_safe_and_loses_nothing(seed):
    rng = random.Random(seed)
    text = "".join(rng.choices([*FRAGMENTS, *["[1]", "[9]", "【2】", "[a](https://late.example)"] * 4], k=80))
    html = checker().check(render(text))
    assert_safe(html)
    assert text_of(html).replace("unsourced", "").replace("【2】", "[2]") == text_of(render(text)).replace(
        "【2】", "[2]"
    )
    page = checked_page()
    for piece in split(rng, text, 25):
        page.feed(piece)
        assert_safe(page.html)


@pytest.mark.parametrize("seed", range(10))
def test_a_stream_ends_as_the_whole_is_checked(seed):
    rng = random.Random(seed)
    words = ["high water ", "[1]", " [9] ", "【2】", " https://made.example ", "`[3]`", "\n\n- ", "and so on " * 9]
    text = "".join(rng.choices(words, k=200)) + END
    page = checked_page()
    for piece in split(rng, text, rng.choice([1, 5, 30])):
        page.feed(piece)
    assert page.html == unclosed(checker().check(render(text)))
