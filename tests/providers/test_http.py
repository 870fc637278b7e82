import os
import socket
import threading
import time

import pytest

from models_app.core import background, encryption
from models_app.models import Route
from models_app.providers import calls, http, transport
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
    lab.sealed_key = encryption.seal(KEY)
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
        transport.proxy_for.cache_clear()

    yield set_them
    transport.proxy_for.cache_clear()


def test_which_calls_go_through_a_proxy(set_proxies):
    set_proxies(HTTPS_PROXY="secure.invalid:3128", ALL_PROXY="HTTP://any.invalid ", NO_PROXY=".lab.invalid,fd00::1")
    assert transport.proxy_for("https://far.invalid/v1") == "http://secure.invalid:3128"
    assert transport.proxy_for("http://far.invalid/v1") == "http://any.invalid"
    for host in ("gpu.lab.invalid:8000", "localhost:11434", "127.0.0.1", "[::1]:80", "[fd00::1]:80"):
        assert transport.proxy_for(f"http://{host}/v1") is None


def test_a_proxy_gets_its_password_and_no_error_shows_it(site, fake, set_proxies):
    def fetch(url):
        return background.wait(http.fetch_json(Endpoint("chat", url, ""), url, {}, seconds=5))

    set_proxies(ALL_PROXY=fake.url.removesuffix("/v1").replace("//", "//me:hunter2@"))
    fake.queue(json_response({"ok": True}))
    assert fetch("http://far.invalid/v1") == {"ok": True}
    assert fake.posts[0].headers["proxy-authorization"] == "Basic bWU6aHVudGVyMg=="
    for proxy in (os.environ["ALL_PROXY"], f"me:hunter2@127.0.0.1:{free_port()}"):
        set_proxies(ALL_PROXY=proxy)
        with pytest.raises(ModelError, match="provider-unreachable") as failure:
            fetch("https://far.invalid/v1")  # the fake is no tunnel
        assert "hunter2" not in str(failure.value)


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


@pytest.fixture
def saying(site):
    """The origin of a server that answers one request with these bytes, in pieces, and then waits for the hang-up."""
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def serve(*pieces):
            with listener.accept()[0] as connection:
                connection.recv(65536)
                for piece in pieces:
                    connection.sendall(piece)
                    time.sleep(0.03)
                connection.recv(1)

        def start(*pieces):
            threading.Thread(target=serve, args=pieces, daemon=True).start()
            return f"http://127.0.0.1:{listener.getsockname()[1]}"

        yield start


def failure_of(url):
    with pytest.raises(ModelError) as failure:
        background.wait(http.fetch_json(Endpoint("chat", url, ""), url, seconds=2))
    return failure.value


def test_a_broken_chunk_ends_the_call(saying, monkeypatch):
    monkeypatch.setattr(transport, "WATCH_SECONDS", 0.01)
    url = saying(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n{\r\n", b"HTTP/1.1 502 Bad Gateway\r\n")
    assert failure_of(url).code == "stream-cut"


def test_a_header_that_is_not_utf_8_leaves_a_cause_that_can_be_stored(saying):
    url = saying(b"HTTP/1.1 200 OK\r\nContent-Type: text/\xff\r\nContent-Length: 1\r\n\r\n?")
    assert failure_of(url).cause == "text/\ufffd"


def test_so_do_the_words_of_a_proxy(saying, set_proxies):
    set_proxies(ALL_PROXY=saying(b"HTTP/1.1 407 Sign in \xff\x1b\r\nContent-Length: 0\r\n\r\n"))
    assert failure_of("https://far.invalid/v1").cause == "Sign in \ufffd"


@pytest.mark.parametrize(
    "proxy",
    [
        "socks5://me:hunter2@127.0.0.1:PORT",
        "http://me:密码hunter2@127.0.0.1:PORT",
        "http://m%3Ae:hunter2@127.0.0.1:PORT",
        "http://me:hun#ter2@127.0.0.1:PORT",
        "http://me:hunter2@[::1",
        "http://me:hunter2@",
    ],
)
def test_a_malformed_proxy_is_named_and_not_shown(site, set_proxies, proxy):
    set_proxies(ALL_PROXY=proxy.replace("PORT", str(free_port())))
    assert failure_of("https://far.invalid/v1").cause == "unusable ALL_PROXY, HTTP_PROXY or HTTPS_PROXY"
