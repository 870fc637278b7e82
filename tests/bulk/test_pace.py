from types import SimpleNamespace

import pytest

from models_app import background
from models_app.bulk import pace
from models_app.models import Message


@pytest.mark.parametrize(("status", "worked", "rest"), [("running", 0.02, 0.18), ("running", 30, 1), ("done", 30, 0)])
def test_bulk_work_rests_only_while_an_answer_is_written(chat, monkeypatch, status, worked, rest):
    rested = []

    async def sleep(seconds):
        rested.append(seconds)

    monkeypatch.setattr(pace, "asyncio", SimpleNamespace(sleep=sleep))
    Message.objects.create(conversation_id=chat, role="assistant", status=status)
    background.wait(pace.give_way(worked))
    assert rested == [pytest.approx(rest)]
