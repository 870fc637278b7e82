"""The gateway's benchmark still drives capsite, and counts only whole answers. Nothing here is timed."""

import pytest
import uvloop

from tests.bench.compare import provider
from tests.bench.compare.gateway import measures, report
from tests.bench.compare.gateway.drivers import CapsiteGateway
from tests.bench.compare.gateway.work import CHAT, FORMATS
from tests.bench.compare.product import Failed, client


def test_the_requests_have_the_stated_sizes_in_both_formats():
    for format in FORMATS:
        usual, large = (len(format.body("", rounds)) for rounds in measures.TOOL_ROUNDS)
        assert (round(usual / 1000), round(large / usual)) == (122, 10)


@pytest.mark.live
@pytest.mark.parametrize("fault", [{"last_line": b"never sent"}, {"text_of": lambda event: "tide"}])
def test_an_answer_that_is_cut_or_wrong_does_not_count(fault):
    async def call(fake):
        async with client() as http:
            await measures.Caller(http, fake.metered, {}).call(CHAT._replace(**fault), 20, measures.AT_ONCE)

    with provider.running() as fake, pytest.raises(Failed, match="not whole"):
        uvloop.run(call(fake))


@pytest.mark.live
def test_every_row_gets_a_figure():
    size = measures.Size(runs=1, requests=5, streams=2, tokens=12, flood=3)
    with provider.running() as fake:
        figures = uvloop.run(report.take([CapsiteGateway], size, fake))[CapsiteGateway]
    assert (figures.notes, figures["flood"]) == ([], 3)
    assert "failed" not in report.markdown(size, figures)
