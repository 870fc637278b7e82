import os
import threading

import pytest

from models_app import background
from models_app.models import Route
from models_app.providers import calls, http, keys
from models_app.providers.targets import target_of
from models_app.wire.errors import ModelError
from models_app.wire.types import Endpoint
from tests.fakes.provider import RESET, Response, answer, event, json_response
from tests.helpers import free_port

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


@pytest.fixture
def set_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    def set_them(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        http.proxy_for.cache_clear()

    yield set_them
    http.proxy_for.cache_clear()


def test_which_calls_go_through_a_proxy(set_proxies):
    set_proxies(HTTPS_PROXY="secure.invalid:3128", ALL_PROXY="http://any.invalid", NO_PROXY=".lab.invalid")
    assert http.proxy_for("https://far.invalid/v1") == "http://secure.invalid:3128"
    assert http.proxy_for("http://far.invalid/v1") == "http://any.invalid"
    for host in ("gpu.lab.invalid:8000", "localhost:11434", "127.0.0.1", "[::1]:80"):
        assert http.proxy_for(f"http://{host}/v1") is None


def test_a_proxy_gets_its_password_and_no_error_shows_it(site, fake, set_proxies):
    def fetch(url):
        return background.wait(http.fetch_json(Endpoint("chat", url, ""), url, {}, seconds=5))

    set_proxies(ALL_PROXY=fake.url.removesuffix("/v1").replace("//", "//me:hunter2@"))
    fake.queue(json_response({"ok": True}))
    assert fetch("http://far.invalid/v1") == {"ok": True}
    assert fake.posts[0].headers["proxy-authorization"] == "Basic bWU6aHVudGVyMg=="
    for proxy in (os.environ["ALL_PROXY"], f"me:hunter2@127.0.0.1:{free_port()}", "socks://me:hunter2@127.0.0.1:1"):
        set_proxies(ALL_PROXY=proxy)
        with pytest.raises(ModelError, match="provider-unreachable") as failure:
            fetch("https://far.invalid/v1")  # the fake is no tunnel
        assert "hunter2" not in str(failure.value)
    assert "ALL_PROXY" in failure.value.cause


def test_a_redirect_is_not_followed(lab, fake, new_fake):
    elsewhere = new_fake()
    fake.queue(Response([], 307, {"Location": f"{elsewhere.url}/chat/completions"}))
    with pytest.raises(ModelError):
        background.wait(calls.complete(target_of(Route("lab", "alpha")), "Hi"))
    assert elsewhere.posts == []


@pytest.mark.parametrize("then", [RESET, threading.Event()], ids=["reset", "left open"])
def test_an_answer_is_whole_at_its_last_event(lab, fake, then):
    fake.queue(Response([*answer("Hi").steps, 0.1, then]))
    assert background.wait(calls.complete(target_of(Route("lab", "alpha")), "Hi", seconds=3)) == "Hi"
