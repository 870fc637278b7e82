"""Each limit that the manual states gets a refusal that names it, and no provider is called."""

import json

import pytest

from models_app.gateway import embeddings, views
from models_app.wire import client_request, fields
from tests.gateway.support import ask, body_for, every_format


def refusal(response, fake):
    assert (response.status_code, fake.posts) == (400, [])
    return response.json()["error"]["message"]


@every_format
def test_too_many_tools_or_too_long_a_name(gateway, lab, fake, route):
    tools = [f"tool{number}" for number in range(client_request.MAX_TOOLS + 1)]
    assert refusal(ask(gateway, route, tools=tools), fake).startswith("tools: This is over the limit of 2000")
    assert "name: This is over the limit of 300" in refusal(ask(gateway, route, tools=["n" * 301]), fake)
    assert ask(gateway, route, tools=[*tools[2:], "n" * 300]).is_success


@every_format
def test_too_many_messages_or_blocks(gateway, lab, fake, monkeypatch, route):
    history = "input" if route == "responses" else "messages"
    prompt = {"role": "user", "content": "Hi"}
    too_long = refusal(ask(gateway, route, **{history: [prompt] * 20_001}), fake)
    assert too_long.startswith(f"{history}: This is over the limit of 20000")
    monkeypatch.setattr(fields, "MAX_OBJECTS", 100)
    prompt["content"] = [{"type": "input_text" if route == "responses" else "text", "text": "Hi"}]
    assert "over the limit of 100" in refusal(ask(gateway, route, **{history: [prompt] * 60}), fake)


@every_format
def test_too_large_a_body(gateway, lab, fake, monkeypatch, route):
    monkeypatch.setattr(views, "MAX_BODY_BYTES", 1000)
    assert (ask(gateway, route, text="word " * 200).status_code, fake.posts) == (413, [])


@pytest.mark.parametrize(("depth", "status"), [(190, 200), (210, 400)])
def test_nesting_within_an_unknown_field(gateway, lab, depth, status):
    body = body_for("chat/completions")
    body["messages"][0]["novelty"] = json.loads("[" * depth + "1" + "]" * depth)
    assert gateway.post("chat/completions", json=body).status_code == status


def test_too_many_texts_to_embed(gateway, lab, fake):
    body = {"model": "lab/beta", "input": ["Hi"] * (embeddings.MAX_TEXTS + 1)}
    assert refusal(gateway.post("embeddings", json=body), fake).startswith("input: This is over the limit of 2048")
