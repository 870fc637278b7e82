"""The encoders' wire, on random weights. Their numbers are checked in tests/live."""

import pytest
from openai import AsyncOpenAI

from models_app.providers.builtin.shelf import SHELF

from . import tiny
from .helpers import client, in_loop

EMBEDDING, RERANK = SHELF["minilm-multilingual"], SHELF["minilm-rerank"]


@pytest.fixture(autouse=True)
def _published(hub):
    hub.repos = {model.source: tiny.bert() for model in (EMBEDDING, RERANK)}


@in_loop
async def test_the_openai_sdk_gets_embeddings(runtime):
    await runtime.download(EMBEDDING)
    async with (
        runtime.serve(EMBEDDING) as endpoint,
        AsyncOpenAI(base_url=endpoint.base_url, api_key=endpoint.key) as sdk,
    ):
        floats = await sdk.embeddings.create(model="m", input=["a b", "c", ""], encoding_format="float")
        packed = await sdk.embeddings.create(model="m", input="c")  # the SDK asks for base64
        long = await sdk.embeddings.create(model="m", input=["a " * 126, "a " * 126 + "b " * 100_000])
    assert [item.index for item in floats.data] == [0, 1, 2]
    assert floats.data[0].embedding != floats.data[1].embedding == packed.data[0].embedding
    assert sum(number**2 for number in packed.data[0].embedding) == pytest.approx(1, abs=1e-5)
    assert long.data[0].embedding == long.data[1].embedding
    assert long.usage.prompt_tokens == 2 * EMBEDDING.facts["context_limit"]


@in_loop
async def test_rerank_sorts_and_keeps_the_top(runtime):
    await runtime.download(RERANK)
    request = {"query": "a " * 600, "documents": ["b", "c d", "e " * 1000, ""]}
    async with client(runtime, RERANK) as http:
        results = (await http.post("rerank", json=request)).json()["results"]
        top = (await http.post("rerank", json={**request, "top_n": 2})).json()["results"]
        for wrong in [{"query": None}, {"documents": "b"}, {"top_n": -1}]:
            assert (await http.post("rerank", json={**request, **wrong})).status_code == 400
    scores = [result["relevance_score"] for result in results]
    assert sorted(result["index"] for result in results) == [0, 1, 2, 3]
    assert 1 > scores[0] > scores[1] > scores[2] > scores[3] > 0
    assert top == results[:2]


@in_loop
async def test_bad_requests_are_refused_with_a_reason(runtime):
    await runtime.download(EMBEDDING)
    async with client(runtime, EMBEDDING) as http:
        for body, reason in [
            ([], "JSON object"),
            ({"input": [1]}, "list of at most 2048 texts"),
            ({"input": ["a"] * 2049}, "list of at most 2048 texts"),
            ({"input": "a", "encoding_format": "int8"}, "float or base64"),
            ({"input": "a", "dimensions": 8}, "has 32 dimensions"),
        ]:
            reply = await http.post("embeddings", json=body)
            assert reply.status_code == 400
            assert reason in reply.json()["error"]["message"]
        assert (await http.post("embeddings", content=b"{")).status_code == 400
        assert (await http.post("rerank", json={})).status_code == 404
        assert (await http.post("embeddings", headers={"Authorization": "Bearer x"})).status_code == 401
        assert (await http.post("embeddings", content=rb'{"input": "half an emoji \ud83d"}')).status_code == 200
