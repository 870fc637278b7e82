"""The built-in converter's GGUF in other people's servers, and what the fixtures for those servers promise."""

import json

import httpx
import pytest

pytestmark = pytest.mark.live

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"name": "get_weather", "description": "Get the current weather in a city"}
QUESTION = [{"role": "user", "content": "What is the weather in Paris?"}]


def post(server, path, **body):
    reply = httpx.post(server.url + path, json={"model": server.model, "temperature": 0, **body}, timeout=120)
    assert reply.status_code == 200, reply.text
    return reply.json()


def test_llama_server_calls_the_tool_in_chat_completions(llama_server):
    tools = [{"type": "function", "function": {**WEATHER, "parameters": CITY}}]
    reply = post(llama_server, "/chat/completions", messages=QUESTION, tools=tools, max_tokens=60)
    [call] = reply["choices"][0]["message"]["tool_calls"]
    assert (call["function"]["name"], json.loads(call["function"]["arguments"])) == ("get_weather", {"city": "Paris"})


def test_llama_server_calls_the_tool_in_responses(llama_server):
    tools = [{"type": "function", **WEATHER, "parameters": CITY}]
    [call] = post(llama_server, "/responses", input=QUESTION, tools=tools, max_output_tokens=60)["output"]
    assert (call["name"], json.loads(call["arguments"])) == ("get_weather", {"city": "Paris"})


def test_llama_server_calls_the_tool_in_messages(llama_server):
    tools = [{**WEATHER, "input_schema": CITY}]
    [call] = post(llama_server, "/messages", messages=QUESTION, tools=tools, max_tokens=60)["content"]
    assert (call["name"], call["input"]) == ("get_weather", {"city": "Paris"})


def test_ollama_lists_the_model_and_answers(ollama_server):
    assert [model["id"] for model in httpx.get(f"{ollama_server.url}/models").json()["data"]] == [ollama_server.model]
    question = [{"role": "user", "content": "What is the capital of France?"}]
    [choice] = post(ollama_server, "/chat/completions", messages=question, max_tokens=30)["choices"]
    assert "Paris" in choice["message"]["content"]
    assert choice["finish_reason"] == "stop"
