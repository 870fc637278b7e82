import threading

import httpx

from models_app.assistant import drafts
from models_app.views import stream
from tests.fakes.provider import answer
from tests.helpers import until


def test_a_long_text_is_rendered_while_the_loop_goes_on_serving(site, sdk, chat, fake, pages, monkeypatch):
    feed, health = stream.Stream.feed, []

    def feed_and_knock(self, text):
        health.append(httpx.get(f"{site}/healthz").status_code)
        return feed(self, text)

    monkeypatch.setattr(stream.Stream, "feed", feed_and_knock)
    fake.queue(answer("A paragraph.\n\n" * 1000 + "The end.\n\n", threading.Event()))
    sdk.prompt(chat, "go")
    until(lambda: any(each.deltas for each in list(drafts.own.values())))
    cookies = {name: cookie.value for name, cookie in pages.cookies.items()}
    with httpx.stream("GET", f"{site}/c/{chat}/events", cookies=cookies) as response:
        assert any("The end." in line for line in response.iter_lines())
    assert health == [200]
