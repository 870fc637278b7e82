import runpy

import pytest
from django.http.request import split_domain_port, validate_host

from capsite import home
from tests.helpers import ROOT


@pytest.mark.parametrize(
    ("given", "origin"),
    [
        (" ", ""),
        (" HTTPS://Chat.Example.com:443/ ", "https://chat.example.com"),
        ("http://[::1]:8080", "http://[::1]:8080"),
        ("https://聊天.example", "https://xn--rss932g.example"),
    ],
)
def test_the_public_address_is_written_as_a_browser_would(monkeypatch, given, origin):
    monkeypatch.setenv("CAPSITE_URL", given)
    assert home.public_url() == origin


@pytest.mark.parametrize("given", ["chat.example", "https://a.example/chat", "http://[", "http://a:b", "https://"])
def test_a_public_address_that_cannot_work_stops_the_start(monkeypatch, given):
    monkeypatch.setenv("CAPSITE_URL", given)
    with pytest.raises(SystemExit, match="CAPSITE_URL cannot be used"):
        home.public_url()


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("sqlite:///hunter2", "cannot be used"),
        ("postgres://me:hunter2#@host/name", "cannot be used"),
        ("postgres://me:hunter2@host/name", "“cluster” extra"),
    ],
)
def test_a_service_that_cannot_work_stops_the_start_and_keeps_its_password(monkeypatch, given, said):
    monkeypatch.setenv("DATABASE_URL", given)
    with pytest.raises(SystemExit, match=said) as stop:
        home.service_url("DATABASE_URL", "postgres://host", "not_installed", "postgres")
    assert "hunter2" not in str(stop.value)


def test_an_empty_secret_is_not_used(tmp_path):
    (tmp_path / "secret").touch()
    with pytest.raises(SystemExit, match="is empty"):
        home.read_secret(tmp_path / "secret")


@pytest.mark.parametrize("host", ["[2001:db8::1]:8080", "chat.example.com"])
def test_the_public_address_is_an_allowed_host(monkeypatch, host):
    monkeypatch.setenv("CAPSITE_URL", f"http://{host}")
    allowed = runpy.run_path(ROOT / "capsite/settings.py")["ALLOWED_HOSTS"]
    assert validate_host(split_domain_port(host)[0], allowed)
