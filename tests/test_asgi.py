"""What Django's own handler would have seen to."""

import httpx
import pytest
from django.conf import settings

from models_app import events
from models_app.views import stream
from tests.helpers import until


@pytest.fixture
def browser(site, pages):
    with httpx.Client(base_url=site, cookies={name: each.value for name, each in pages.cookies.items()}) as client:
        yield client


def test_a_stream_ends_when_its_reader_hangs_up(browser, user):
    with browser.stream("GET", "/events"):
        until(lambda: events.audience(events.user(user.pk)))
    until(lambda: not events.audience(events.user(user.pk)))


def test_a_stream_that_fails_is_broken_off_and_lets_go(browser, user, chat, monkeypatch):
    monkeypatch.setattr(stream, "tail", lambda *_: 1 / 0)
    with pytest.raises(httpx.RemoteProtocolError):
        browser.get(f"/c/{chat}/events")
    until(lambda: not events.audience(events.user(user.pk)))


def test_a_large_upload_leaves_no_file_behind(sdk, chat, tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "FILE_UPLOAD_TEMP_DIR", str(tmp_path))
    monkeypatch.setattr(settings, "FILE_UPLOAD_MAX_MEMORY_SIZE", 100)
    data = b"word " * 1000
    assert sdk.get_attachment(sdk.attach(chat, "long.txt", data)) == data
    until(lambda: not any(tmp_path.iterdir()))
