import json
from dataclasses import replace

import pytest

from models_app.conversations.route import ResolvedRoute
from models_app.models import Conversation, Inspection, Model, Route
from models_app.providers import calls
from models_app.providers.targets import target_of
from models_app.turns import inspector
from models_app.wire import types as wire
from models_app.wire.dialects import DIALECTS
from tests.fakes.provider import answer, error, tool_calls
from tests.fakes.tools import supply, tool


def stored():
    return sum(len(row.pieces) + len(row.keys) + len(json.dumps(row.record)) for row in Inspection.objects.all())


def test_it_shows_each_request_as_the_provider_got_it(sdk, chat, fake, pages, monkeypatch):
    async def look(*arguments):
        return "Found\r\n\u2028它"

    monkeypatch.setenv("LAB_API_KEY", "sk-very-secret")
    Model.objects.update(overrides={"context_limit": {"value": 9000, "date": "2026-05-04"}})
    supply(monkeypatch, chat, tool("look", look, free=True))
    fake.queue(answer("First"), error(503, "Busy"), tool_calls(("look", {})), answer("Done"))
    sdk.ask(chat, "<script>你好</script>")
    reply = sdk.ask(chat, "Look")["id"]
    Model.objects.update(overrides={})

    found = sdk.inspect(chat, reply)
    assert [each["sent"]["body"] for each in found["requests"]] == [post.body for post in fake.posts[2:]]
    first, second = found["requests"]
    assert first["sent"]["url"] == fake.origin + fake.posts[-1].path
    assert first["sent"]["headers"] == {"Authorization": "Bearer ***"}
    assert ([each["cause"] for each in first["retries"]], second["retries"]) == (["Busy"], [])
    assert {"name": "context_limit", "value": 9000, "source": "override", "date": "2026-05-04"} in found["facts"]
    page = pages.get(f"/c/{chat}/m/{reply}/inspect").text
    assert "&lt;script&gt;你好" in page
    assert "Override 2026-05-04" in page
    assert not any(b"very-secret" in bytes(row.pieces) for row in Inspection.objects.all())

    sdk.delete_conversation(chat)
    assert not Inspection.objects.exists()


def test_a_round_encodes_only_what_has_changed_and_is_recorded_as_if_alone(monkeypatch):
    def record(recorder, messages):
        recorder.add(calls.Trace(sent=wire.HttpRequest("url", {}, {"messages": messages})))
        return recorder.requests[-1]["sent"]

    rounds = [["a", "b"], ["a", "b", "c"], ["a", "x", "c"], ["a"], ["a", "b", "c"]]
    alone = [record(inspector.Recorder(), messages) for messages in rounds]
    encoded = []
    monkeypatch.setattr(
        inspector, "_encode", lambda value, encode=inspector._encode: encoded.append(value) or encode(value)
    )
    recorder = inspector.Recorder()
    assert [record(recorder, messages) for messages in rounds] == alone
    assert [value for value in encoded if isinstance(value, str)] == list("abcxcbc")


def test_a_refusal_before_sending_is_shown_as_one(sdk, chat, fake, pages, monkeypatch):
    monkeypatch.setattr(ResolvedRoute, "effort_error", None)  # as if the level were lost after the turn had opened
    sdk.set_model(chat, "lab/alpha", "high")
    Model.objects.update(overrides={"effort_levels": {"value": ["low"], "date": "2026-05-04"}})
    reply = sdk.ask(chat, "Hi")["id"]
    [request] = sdk.inspect(chat, reply)["requests"]
    assert (request["sent"], request["error"]["code"], fake.posts) == (None, "model-effort-unsupported", [])
    assert "Refused before sending." in pages.get(f"/c/{chat}/m/{reply}/inspect").text
    assert sdk.get_usage()["rows"] == []


@pytest.mark.parametrize("dialect", DIALECTS)
def test_storage_is_linear_and_holds_no_file_or_key(chat, dialect):
    conversation, target = Conversation.objects.get(pk=chat), target_of(Route("lab", "alpha"))
    endpoint = replace(target.endpoint, dialect=dialect, key="k3y")
    image = wire.Base64File(150_000, read=None)
    history, sizes = [wire.Message("user", [wire.Media("image/png", image), wire.Text("See")])], []
    for turn in range(30):
        history += [wire.Message(role, [wire.Text(f"{role} {turn} " * 100)]) for role in ("assistant", "user")]
        request = wire.Request("lab", ["alpha", "beta"][turn % 2], history, "Be brief.", cache_key="c")
        encoded = DIALECTS[dialect].encode(request, target.facts, endpoint)
        recorder, reply = inspector.Recorder(), conversation.messages.create(role="assistant")
        recorder.add(calls.Trace(calls._without_key(encoded, endpoint)))
        recorder.save(reply, target)
        if turn % 10 == 9:
            sizes.append(stored())
    assert sizes[2] - sizes[1] < 1.05 * (sizes[1] - sizes[0])
    assert sizes[2] < image.encoded_size / 2
    sent = inspector.read(reply)["requests"][0]["sent"]
    expected = json.dumps(encoded.body, default=lambda file: f"{file.prefix}[base64 × 200000]")
    assert json.dumps(sent["body"]) == expected
    assert "k3y" not in str(sent)
