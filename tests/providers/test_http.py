import threading

import pytest

from models_app import background
from models_app.models import Route
from models_app.providers import calls, http, keys
from models_app.providers.targets import target_of
from models_app.wire.errors import ModelError
from tests.fakes.provider import RESET, Response, answer, event

KEY = "sk-0123456789/abcdefghijklmnopqrstuvwxyz"


@pytest.mark.parametrize(
    ("sent", "ending"),
    [
        (event({"error": {"message": f"{'.' * 460} {KEY} is wrong"}}), ". ***…"),
        (f'data: {{"bad key": "{KEY}"\n\n'.replace("/", r"\/").encode(), '"***"'),
    ],
    ids=["cut inside the key", "escaped"],
)
def test_no_part_of_a_key_comes_out_of_a_stream(lab, fake, sent, ending):
    lab.sealed_key = keys.seal(KEY)
    lab.save()
    fake.queue(Response([sent]))
    with pytest.raises(ModelError) as failure:
        background.wait(calls.complete(target_of(Route("lab", "alpha")), "Hi"))
    assert failure.value.cause.endswith(ending)
    assert "0123" not in str(failure.value)


def test_a_proxy_that_cannot_be_used_is_named(monkeypatch):
    monkeypatch.setenv("all_proxy", "socks://127.0.0.1:1")
    with pytest.raises(ModelError, match="ALL_PROXY"):
        http.client.__wrapped__()


@pytest.mark.parametrize("then", [RESET, threading.Event()], ids=["reset", "left open"])
def test_an_answer_is_whole_at_its_last_event(lab, fake, then):
    fake.queue(Response([*answer("Hi").steps, 0.1, then]))
    assert background.wait(calls.complete(target_of(Route("lab", "alpha")), "Hi", seconds=3)) == "Hi"
