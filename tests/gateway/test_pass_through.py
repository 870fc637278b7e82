"""What reaches a provider of the client's own format: unknown fields within messages, and hosted tools."""

import json

import pytest

from models_app.core import background
from models_app.models import Model, SavedReasoning
from models_app.providers import price_list
from tests.fakes import strict_streams
from tests.fakes.provider import Response
from tests.fakes.strict_streams import Answer, sse
from tests.gateway.support import ask, body_for, events_of
from tests.gateway.test_calls import recorded_calls
from tests.helpers import until

SEARCH = {"type": "web_search_20250305", "name": "web_search", "max_uses": 2}
SEARCH_USE = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "tides"}}
SEARCH_RESULT = {
    "type": "web_search_tool_result",
    "tool_use_id": "srvtoolu_1",
    "content": [{"type": "web_search_result", "title": "潮汐", "url": "https://example.com", "encrypted_content": "e"}],
}
SEARCH_CALL = {"type": "web_search_call", "status": "completed", "action": {"type": "search", "query": "tides"}}


def searching_in_messages():
    """Return a reply that searches, and then answers."""
    start, *rest = strict_streams.messages(Answer("claude-sonnet-5-6", text="Twice a day."))
    arguments = [{"type": "input_json_delta", "partial_json": piece} for piece in ('{"query"', ': "tides"}')]
    search = [
        {"type": "content_block_start", "index": 8, "content_block": SEARCH_USE | {"input": {}}},
        *({"type": "content_block_delta", "index": 8, "delta": delta} for delta in arguments),
        {"type": "content_block_stop", "index": 8},
        {"type": "content_block_start", "index": 9, "content_block": SEARCH_RESULT},
        {"type": "content_block_stop", "index": 9},
    ]
    return Response([sse([start, *search, *rest])])


def searching_in_responses():
    """Return a reply that reasons, searches, and then answers."""
    events = strict_streams.responses(Answer("gpt-6.2-sol", "I should look.", "Twice a day."))
    after_reasoning = [event["type"] for event in events].index("response.output_item.done") + 1
    search = {"type": "response.output_item.done", "output_index": 9, "item": SEARCH_CALL | {"id": "ws_0"}}
    return Response([sse([*events[:after_reasoning], search, *events[after_reasoning:]])])


def test_a_search_in_messages_goes_there_and_back(gateway, connect, fake):
    body = body_for("messages", connect("anthropic"), tool_choice={"type": "tool", "name": "web_search"})
    fake.queue(searching_in_messages(), searching_in_messages())
    reply = gateway.post("messages", json=body | {"tools": [SEARCH]}).json()
    assert (fake.posts[0].body["tools"], fake.posts[0].body["tool_choice"]) == ([SEARCH], body["tool_choice"])
    assert reply["content"] == [SEARCH_USE, SEARCH_RESULT, {"type": "text", "text": "Twice a day."}]
    body["messages"] += [{"role": "assistant", "content": reply["content"]}, {"role": "user", "content": "More"}]
    gateway.post("messages", json=body | {"tools": [SEARCH]}).raise_for_status()
    assert fake.posts[1].body["messages"][1]["content"] == reply["content"]


@pytest.mark.parametrize("is_listed", [True, False])
@pytest.mark.parametrize(
    ("dialect", "preset", "tool", "reply"),
    [
        ("messages", "anthropic", SEARCH, searching_in_messages),
        ("responses", "openai", {"type": "web_search"}, searching_in_responses),
    ],
)
def test_a_search_counts_against_the_budget(gateway, connect, fake, user, sdk, dialect, preset, tool, reply, is_listed):
    body = body_for(dialect, connect(preset)) | {"tools": [tool]}
    if is_listed:
        background.wait(price_list.update())
    nearly_free = dict.fromkeys(["input", "output", "cache_read", "cache_write"], 1e-9)
    Model.objects.update(overrides={"prices": {"value": nearly_free, "date": "2027-01-01"}})
    user.monthly_budget = 0.005
    user.save()
    fake.queue(reply())
    gateway.post(dialect, json=body).raise_for_status()
    [call] = until(recorded_calls)
    assert (call.unpriced, call.cost) == (not is_listed, pytest.approx(0.01 * is_listed, abs=1e-6))
    assert sdk.get_budget()["spent"] == pytest.approx(0.01)
    assert gateway.post(dialect, json=body).status_code == 400
    assert len(fake.posts) == 1


@pytest.mark.live  # Importing the SDKs takes seconds.
def test_the_sdks_read_a_streamed_search(site, token, connect, fake):
    import anthropic
    import openai

    fake.queue(searching_in_messages(), searching_in_responses())
    asked = body_for("messages", connect("anthropic"), max_tokens=99) | {"tools": [SEARCH]}
    with anthropic.Anthropic(base_url=site, api_key=token) as sdk, sdk.messages.stream(**asked) as events:
        use, result, text = events.get_final_message().content
    assert (use.input, result.content[0].title, text.text) == ({"query": "tides"}, "潮汐", "Twice a day.")
    asked = body_for("responses", connect("openai")) | {"tools": [{"type": "web_search"}]}
    with openai.OpenAI(base_url=f"{site}/v1", api_key=token) as sdk, sdk.responses.stream(**asked) as events:
        _thought, search, message = events.get_final_response().output
    assert (search.action.query, message.content[0].text) == ("tides", "Twice a day.")


def test_a_search_in_responses_returns_to_its_reasoning_and_to_no_other_provider(gateway, connect, lab, fake):
    body = body_for("responses", connect("openai"), tools=["look"])
    body["tools"].append({"type": "web_search"})
    fake.queue(searching_in_responses(), searching_in_responses())
    first = gateway.post("responses", json=body)
    assert fake.posts[0].body["tools"][1] == {"type": "web_search"}
    assert "capsite-omitted" not in first.headers
    assert "tides" not in json.dumps(SavedReasoning.objects.get().parts)
    without_ids = [{name: item[name] for name in item.keys() - {"id"}} for item in first.json()["output"]]
    body["input"] += [*without_ids, {"role": "user", "content": "More"}]
    gateway.post("responses", json=body).raise_for_status()
    _prompt, thought, search, message, _more = fake.posts[1].body["input"]
    assert (thought["id"], search, message["id"]) == ("rs_0", SEARCH_CALL | {"id": "ws_0"}, "msg_0")

    fake.respond = fake.by_default
    elsewhere = gateway.post("responses", json=body | {"model": "lab/alpha"}).raise_for_status()
    assert elsewhere.headers["capsite-omitted"] == "earlier reasoning, web_search, earlier hosted tool calls"
    assert "tides" not in json.dumps(fake.posts[2].body)


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    ("reason", "sequence"), [("stop_sequence", "END"), ("pause_turn", None), ("model_context_window_exceeded", None)]
)
def test_a_messages_client_learns_why_its_provider_stopped(gateway, connect, fake, reason, sequence, stream):
    stop = {"stop_reason": reason, "stop_sequence": sequence}
    *opening, delta, end = strict_streams.messages(Answer("claude-sonnet-5-6", text="One, two"))
    model = connect("anthropic")
    fake.queue(Response([sse([*opening, delta | {"delta": stop}, end])]))
    response = ask(gateway, "messages", model, stream=stream, stop_sequences=["END"])
    reported = events_of(response)[-2]["delta"] if stream else response.json()
    assert {name: reported[name] for name in stop} == stop


def test_a_provider_that_only_shares_the_format_is_sent_no_hosted_tool(gateway, connect, fake):
    refused = gateway.post("messages", json=body_for("messages", connect("minimax")) | {"tools": [SEARCH]})
    assert refused.json()["error"]["message"].startswith("tools[0].type (web_search_20250305): This model's provider")
    assert not fake.posts


def test_unknown_fields_stay_on_a_reply_whose_reasoning_is_restored(gateway, connect, fake):
    model = connect("openai")
    body = body_for("responses", model, "Call it", tools=["look"])
    thought, call = gateway.post("responses", json=body).json()["output"]
    result = {"type": "function_call_output", "call_id": call["call_id"], "output": "Sunny"}
    body["input"] += [item | {"novelty": number} for number, item in enumerate([thought, call, result], 1)]
    gateway.post("responses", json=body).raise_for_status()
    assert [item.get("novelty") for item in fake.posts[1].body["input"]] == [None, 1, 2, 3]
    refused = ask(gateway, "responses", connect("deepseek"), input=body["input"])
    assert refused.json()["error"]["param"] == "input[1].novelty"
