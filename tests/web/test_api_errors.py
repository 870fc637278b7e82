import subprocess
import sys

import pytest
from django.test import Client as PageClient

from models_app.models import User
from models_app.web.api_setup import api
from tests.helpers import ROOT


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b'{"text": 7}', b'{"text": "\\ud800"}', b"[" * 100_000, b"\xff"], ids=range(7)
)
def test_a_bad_body_is_a_400_in_the_usual_shape(sdk, chat, body):
    response = sdk.http.post(f"/conversations/{chat}/prompt", content=body)
    assert (response.status_code, response.json()["error"]["code"]) == (400, "bad-request")


@pytest.mark.parametrize(("method", "path", "status"), [("GET", "/nothing", 404), ("PUT", "/conversations", 405)])
def test_a_wrong_address_or_method_has_that_shape_too(sdk, method, path, status):
    response = sdk.http.request(method, path)
    assert (response.status_code, set(response.json()["error"])) == (status, {"code", "message"})


def test_a_broken_upload_is_a_400(sdk, chat):
    response = sdk.http.post(f"/conversations/{chat}/attachments", headers={"Content-Type": "multipart/form-data"})
    assert (response.status_code, response.json()["error"]["code"]) == (400, "bad-request")


def test_the_cookie_needs_the_csrf_token(user):
    browser = PageClient(enforce_csrf_checks=True)
    browser.force_login(user)
    assert browser.post("/api/conversations").status_code == 403
    browser.get("/", follow=True)
    assert browser.post("/api/conversations", headers={"X-CSRFToken": browser.cookies["csrftoken"].value}).json()["id"]


def test_an_inactive_users_token_stops_working(sdk):
    User.objects.update(is_active=False)
    assert sdk.http.get("/conversations").status_code == 401


def test_the_reference_shows_the_schema_and_builds_it_once(site, client, monkeypatch):
    assert "/api/conversations/{id}/prompt" in client.get("/api/openapi.json").json()["paths"]
    monkeypatch.setattr(api, "get_openapi_schema", None)
    assert client.get("/api/openapi.json").status_code == 200
    assert "{text: string}" in client.get("/api/docs").text
    assert "答复一张卡片" in client.get("/api/docs", headers={"Accept-Language": "zh-CN"}).text


def test_the_sdk_loads_no_django():
    script = "import sys, capsite.client; print('django' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "False\n"
