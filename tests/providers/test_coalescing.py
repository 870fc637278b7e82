from types import SimpleNamespace

import pytest

from models_app.core import background
from models_app.models import Route
from models_app.providers import calls, coalescing
from models_app.providers.targets import target_of
from tests.fakes.provider import answer


@pytest.mark.parametrize(("streams", "batches", "tick"), [(1, 1, 0.05), (1, 40, 0.1), (50, 1, 0.2), (5000, 1, 0.5)])
def test_the_tick_slows_with_the_load_and_the_length(monkeypatch, streams, batches, tick):
    monkeypatch.setattr(coalescing, "_streams", streams)
    monkeypatch.setattr(coalescing, "time", SimpleNamespace(monotonic=lambda: 0.01))
    assert coalescing.next_tick(batches) == pytest.approx(tick)


@pytest.mark.parametrize(("streams", "quick_reads"), [(coalescing.STREAMS_PER_STEP, 100), (0, 0)], ids=["busy", "long"])
def test_every_word_that_gathers_is_read_and_the_connection_stays_usable(lab, fake, monkeypatch, streams, quick_reads):
    monkeypatch.setattr(coalescing, "_streams", streams)
    monkeypatch.setattr(coalescing, "QUICK_READS", quick_reads)
    for _ in range(2):
        fake.queue(answer("a", 0.02, "b", 0.15, "c", 0.02))
        assert background.wait(calls.complete(target_of(Route("lab", "alpha")), "Hi", seconds=5)) == "abc"
    assert coalescing._streams == streams
