"""The benchmark still drives capsite, and reports a miss as a miss. Nothing here is timed."""

import asyncio
import math
import re

import pytest
import uvloop

from tests.bench.compare import load, page_measures, provider, table
from tests.bench.compare.__main__ import FULL, QUICK, take
from tests.bench.compare.answers import SHAPES, Order
from tests.bench.compare.browser_measures import visit
from tests.bench.compare.capsite_driver import Capsite, CapsiteTab
from tests.bench.compare.deployments import Deployment, on_sqlite
from tests.bench.compare.product import Failed, client
from tests.helpers import program


@pytest.mark.parametrize("shape", SHAPES)
def test_a_prompt_names_one_answer_of_exactly_that_length(shape):
    order = Order(shape, 700, 50, 3)
    assert Order.read(order.prompt).text == order.text != order._replace(seed=4).text
    assert len(list(order.tokens())) == 700


def test_a_prompt_names_its_tool_calls():
    order = Order("prose", 50, 50, 3, rounds=10)
    assert Order.read(f"A document, and then: {order.prompt}") == order


@pytest.mark.parametrize(
    ("figure", "ours", "theirs", "shown"),
    [
        ("cpu", 20.0, 100.0, ["20 ms", "100 ms", "5.0x", "5x less", "met"]),
        ("cpu", 20.1, 100.0, ["20.1 ms", "100 ms", "4.9x", "5x less", "**missed**"]),
        ("cpu", None, 100.0, ["failed", "100 ms", "", "5x less", "**missed**"]),
        ("cpu", 20.0, None, ["20 ms", "failed", "", "5x less", ""]),
        ("history", 200, 600, ["200 ms", "600 ms", "3.0x", "5x sooner", "**missed**"]),
        ("idle memory", 100, 699, ["100 MB", "699 MB", "6.9x", "7x less", "**missed**"]),
        ("reading", 4.9, None, ["4.9 s", "", "", "under 5 s", "met"]),
        ("reading", 5.0, None, ["5 s", "", "", "under 5 s", "**missed**"]),
        ("burst complete", 199, 0, ["199 of 200", "0 of 200", "", "all", "**missed**"]),
        ("burst first token", 1.2, math.inf, ["1.2 s", "never", "", "", ""]),
    ],
)
def test_verdicts(figure, ours, theirs, shown):
    both = table.Figures(), table.Figures()
    for figures, value in zip(both, (ours, theirs), strict=True):
        if value is not None:
            figures.add(figure, value)
    row = next(row for row in table.rows(FULL) if row.figure == figure)
    assert table.cells(row, *both)[1:] == shown


def test_the_sizing_table_gives_the_cost_of_one_turn():
    ours = table.Figures()
    for name, value in {"cpu": 40, "cluster cpu": 90, "cluster services cpu": 20, "cluster turn cpu": 30}.items():
        ours.add(name, value)
    assert table.sizing(FULL, ours)[2:] == [
        "| 20 tokens, alone |  | 30 ms |  |",
        "| 500 tokens, among 50 streams | 20 ms | 45 ms | 10 ms |",
    ]


@pytest.mark.live
def test_only_answers_that_are_stored_whole_count(tmp_path):
    class Forgetful(Capsite):
        async def stored(self, user, conversation):
            text = await super().stored(user, conversation)
            return text[:-1] if user is self.users[0] else text

    async def three_streams(fake):
        async with client() as http:
            product = Forgetful(tmp_path, Deployment(fake), http)
            try:
                await product.set_up(3)
                return await load.at_once(product, 3, 300, rate=2000)
            finally:
                product.stop()

    with provider.running() as fake:
        outcome = uvloop.run(three_streams(fake))
    assert (outcome.complete, outcome.losses) == (2, ["1 of 3 streams: Failed the answer was not stored whole"])
    assert all(map(math.isfinite, outcome.first_tokens))


def figures_of(*measures):
    program("chromium", "chromium-browser", "google-chrome")
    figures = table.Figures()
    with provider.running() as fake:
        uvloop.run(take(measures, on_sqlite, QUICK._replace(streams=1), fake, {Capsite: figures}))
    return figures


@pytest.mark.live
@pytest.mark.timeout(600)
def test_the_real_page_does_all_its_work_even_after_a_measure_has_failed():
    async def broken(product, size, figures):
        product.stop()
        raise Failed("on purpose")

    figures = figures_of(broken, page_measures.chat, page_measures.tools, page_measures.pdf)
    assert figures.notes == ["broken failed: Failed on purpose"]
    assert set(figures.samples) == {f"{name} {cost}" for name in ("chat", "tools", "pdf") for cost in ("cpu", "wait")}


@pytest.mark.live
@pytest.mark.timeout(600)
def test_a_tab_makes_the_same_kinds_of_request_as_the_real_page():
    by_the_tab, by_the_page = set(), set()

    def kind(method, path):
        return method, re.sub(r"[0-9a-f-]{36}", "ID", path)

    class WatchedTab(CapsiteTab):
        async def request(self, method, path, headers, **body):
            by_the_tab.add(kind(method, path))
            await super().request(method, path, headers, **body)

    async def both(product, size, figures):
        product.tab = WatchedTab
        await load.at_once(product, 1, 50)
        by_the_tab.remove(("GET", "/healthz"))  # it stands for loading the page, which is not charged
        async with page_measures.signed_in(product) as context:
            page, _ = await visit(context, product.url, product.usable)
            page.on("request", lambda sent: by_the_page.add(kind(sent.method, sent.url.removeprefix(product.url))))
            await page_measures.turn(product, page)
            async with asyncio.timeout(60):
                while not by_the_tab <= by_the_page:  # noqa: ASYNC110
                    await asyncio.sleep(0.1)

    notes = figures_of(both).notes
    assert by_the_tab == {(method, path) for method, path in by_the_page if not path.startswith("/static/")}
    assert notes == []
