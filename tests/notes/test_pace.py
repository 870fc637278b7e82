from types import SimpleNamespace

import pytest

from models_app import background
from models_app.models import Message
from models_app.notes import pace


@pytest.mark.parametrize(
    ("status", "worked", "rests"),
    [("running", 0.02, [0.18]), ("running", 30, [1]), ("running", 0.001, []), ("done", 30, [])],
)
def test_bulk_work_rests_only_while_an_answer_is_written(chat, monkeypatch, status, worked, rests):
    rested = []

    async def sleep(seconds):
        rested.append(seconds)

    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=iter([0, worked, worked]).__next__))
    monkeypatch.setattr(pace, "asyncio", SimpleNamespace(sleep=sleep))
    Message.objects.create(conversation_id=chat, role="assistant", status=status)
    background.wait(pace.Pace().give_way())
    assert rested == pytest.approx(rests)
