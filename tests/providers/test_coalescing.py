import time
from types import SimpleNamespace

import pytest

from models_app.core import background
from models_app.models import Route
from models_app.providers import calls, coalescing
from models_app.providers.targets import target_of
from tests.fakes.provider import answer, event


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


@pytest.mark.skipif(not coalescing.CAN_COALESCE, reason="this kernel's reads are not coalesced")
def test_the_wait_for_a_tick_does_not_count_as_the_models_time(sdk, chat, fake, monkeypatch):
    monkeypatch.setattr(coalescing, "QUICK_READS", 0)
    monkeypatch.setattr(coalescing, "next_tick", lambda batches: time.monotonic() + 2)
    fake.queue(answer("a", 0.3, "b", event({"choices": [], "usage": {"prompt_tokens": 20, "completion_tokens": 2}})))
    stats = sdk.get_message(chat, sdk.ask(chat, "Hi")["id"])["stats"]
    assert 0.25 < stats["seconds"] < 2
