"""What is sent again, and what is not, when a connection fails."""

import gzip
import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from models_app.core import background
from models_app.models import Route
from models_app.providers import calls, http, transport
from models_app.providers.targets import target_of
from models_app.wire.errors import ModelError
from models_app.wire.types import Endpoint
from tests.fakes.provider import RESET, Response, answer, error, json_response
from tests.helpers import ROOT, until

BODIES = pytest.mark.parametrize("body", [{}, None], ids=["POST", "GET"])


@pytest.fixture(autouse=True)
def empty_pool(server):
    background.wait(http.close())


def fetch(url, body=None):
    return background.wait(http.fetch_json(Endpoint("chat", url, ""), url, body, seconds=10))


def play(fake, *responses):
    """Answer the next requests with these, whatever their method."""
    remaining = iter(responses)
    fake.respond = lambda seen: next(remaining)


@BODIES
def test_a_new_connection_that_is_reset_is_not_reopened(fake, body):
    play(fake, json_response(1, Connection="close"), Response([RESET]), json_response(2))
    assert fetch(fake.url, body) == 1
    with pytest.raises(ModelError, match="provider-unreachable"):
        fetch(fake.url, body)
    assert len(fake.seen) == 2


@BODIES
def test_a_reused_connection_that_is_reset_is_reopened(fake, body):
    play(fake, whole(1), Response([RESET]), whole(2))
    assert [fetch(fake.url, body), fetch(fake.url, body)] == [1, 2]
    assert [seen.body for seen in fake.seen] == [body] * 3


def whole(data, *before):
    return Response([*before, json.dumps(data).encode()])


def test_it_is_reopened_once_however_many_are_in_the_pool(fake):
    together = threading.Event()
    fake.respond = lambda seen: whole(1, together)
    with ThreadPoolExecutor(3) as pool:
        fetches = [pool.submit(fetch, fake.url, {}) for _ in range(3)]
        until(lambda: len(fake.seen) == 3)
        together.set()
    assert [call.result() for call in fetches] == [1, 1, 1]
    fake.respond = lambda seen: Response([RESET])
    with pytest.raises(ModelError, match="provider-unreachable"):
        fetch(fake.url, {})
    assert len(fake.seen) == 3 + 2


def test_a_connection_is_kept_when_its_body_ends_after_the_last_event(lab, fake, monkeypatch):
    monkeypatch.setattr(transport, "LAST_CHUNK_SECONDS", 3600)
    target, body_ends = target_of(Route("lab", "alpha")), threading.Event()
    fake.queue(Response([*answer("One").steps, body_ends]))
    assert background.wait(calls.complete(target, "Hi")) == "One"
    body_ends.set()
    until(lambda: http.client()._pooled.connector._conns)
    fake.queue(Response([RESET]), answer("Two"))  # Only a connection from the pool is reopened.
    assert background.wait(calls.complete(target, "Hi")) == "Two"


def test_a_connection_is_closed_when_its_body_goes_on_after_the_last_event(lab, fake, monkeypatch):
    monkeypatch.setattr(transport, "LAST_CHUNK_SECONDS", 0.01)
    fake.queue(Response([*answer("One").steps, *[0.01, b": more\n\n"] * 3000]))
    assert background.wait(calls.complete(target_of(Route("lab", "alpha")), "Hi")) == "One"
    until(lambda: fake.posts[0].hung_up)


def test_a_provider_that_resets_gets_as_many_requests_as_the_inspector_shows(sdk, chat, fake):
    fake.queue(error(400, Connection="close"))
    sdk.ask(chat, "Hi")
    fake.respond = lambda seen: Response([RESET])
    answer = sdk.ask(chat, "Again")
    (request,) = sdk.inspect(chat, answer["id"])["requests"]
    assert len(fake.posts) - 1 == 1 + len(request["retries"]) == 3


def test_a_server_that_stops_reading_times_out(monkeypatch):
    monkeypatch.setattr(transport, "WRITE_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as deaf, pytest.raises(ModelError, match="provider-timeout"):
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        background.wait(http.fetch_json(Endpoint("chat", url, ""), url, {"text": "x" * 2**24}, seconds=3600))


def test_a_compressed_reply_is_read_and_its_cookie_is_not_kept(fake):
    headers = {"Content-Encoding": "gzip", "Set-Cookie": "user=ada; Path=/"}
    fake.respond = lambda seen: Response([gzip.compress(b"[1]")], headers=headers)
    assert fetch(fake.url) == fetch(fake.url) == [1]
    assert "cookie" not in fake.seen[1].headers


@pytest.mark.parametrize("key", ["", "sk-a-key"])
def test_a_name_and_password_in_the_address_are_sent_as_basic_authentication(fake, key):
    url = fake.url.replace("//", "//me:hunter%402@")
    background.wait(http.fetch_json(Endpoint("chat", url, key), url, seconds=10))
    assert fake.seen[0].headers["authorization"] == "Basic bWU6aHVudGVyQDI="


@pytest.mark.parametrize("url", ["http://me:hunter2@127.0.0.1:port/v1", "http://me:hunter2@/v1", "ftp://127.0.0.1/v1"])
def test_an_unusable_address_fails_without_showing_its_password(url):
    with pytest.raises(ModelError, match="provider-unreachable") as failure:
        fetch(url)
    assert "hunter2" not in str(failure.value)


@pytest.mark.live
def test_the_http_libraries_are_not_loaded_at_start(tmp_path):
    script = "import sys, capsite.asgi, capsite.urls; print(sorted({'httpx', 'aiohttp'} & set(sys.modules)))"
    environment = {"CAPSITE_HOME": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=environment, capture_output=True, text=True)
    assert result.stdout == "[]\n", result.stderr
