"""The real llama.cpp, running models that say a fixed script."""

import asyncio
import json
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import httpx
import pytest

from models_app.providers.builtin import server
from models_app.providers.builtin.catalog import BUILTIN_MODELS, gguf
from models_app.wire.errors import Code, ModelError
from tests.live.servers import TOOLS_TEMPLATE
from tests.providers.builtin import tiny
from tests.providers.builtin.helpers import ask, client, in_loop, running, until

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


async def endpoint_of(runtime, model):
    async with runtime.serve(model) as endpoint:
        return endpoint


@in_loop
async def test_callers_share_one_process_which_wants_its_key(runtime, model, children):
    impatient = asyncio.create_task(endpoint_of(runtime, model))
    await until(lambda: children)
    impatient.cancel()
    first, second = await asyncio.gather(endpoint_of(runtime, model), endpoint_of(runtime, model))
    assert first == second
    assert len(children) == 1
    async with httpx.AsyncClient() as stranger:
        assert (await stranger.post(f"{first.base_url}/chat/completions", json=ask("Hi"))).status_code == 401
    await runtime.close()
    assert children[0].returncode is not None


@pytest.mark.parametrize(
    "shelved", [BUILTIN_MODELS["qwen3-1.7b"], BUILTIN_MODELS["smollm2-360m"]], ids=lambda model: model.id
)
@in_loop
async def test_the_facts_are_what_is_served(runtime, model, shelved):
    async with client(runtime, replace(shelved, source=model.source)) as http:
        served = (await http.get(http.base_url.join("/props"))).json()["default_generation_settings"]
        too_long = await http.post("chat/completions", json=ask("a" * shelved.facts["context_limit"]))
    sampling = shelved.facts["default_sampling"]
    assert {name: served["params"][name] for name in sampling} == pytest.approx(sampling)
    assert too_long.json()["error"]["n_ctx"] == shelved.facts["context_limit"]


@in_loop
async def test_reasoning_and_tool_calls_are_told_from_the_answer(runtime, tmp_path):
    script = ["<think>", "\nLook it up.\n", "</think>", "\n\n", "<tool_call>"]
    script += ['\n{"name": "clock", "arguments": {}}\n', "</tool_call>", tiny.END]
    model = gguf("mine", str(tiny.gguf_file(tmp_path, script=script, template=TOOLS_TEMPLATE.read_text())))
    tools = [{"type": "function", "function": {"name": "clock", "parameters": {"type": "object", "properties": {}}}}]
    async with client(runtime, model) as http:
        reply = await http.post("chat/completions", json=ask("Time?", tools=tools, max_tokens=50))
    message = reply.json()["choices"][0]["message"]
    assert message["reasoning_content"].strip() == "Look it up."
    assert [call["function"] for call in message["tool_calls"]] == [{"name": "clock", "arguments": "{}"}]
    assert not message["content"]
    assert await runtime.takes_tools(model)


@in_loop
async def test_a_template_with_no_place_for_tools_is_known(runtime, model):
    assert not await runtime.takes_tools(model)


@in_loop
async def test_a_server_that_dies_before_it_describes_itself_fails_without_its_address(runtime, model, children):
    endpoint = await endpoint_of(runtime, model)
    children[0].kill()
    await children[0].wait()
    runtime.serve = lambda model: nullcontext(endpoint)
    with pytest.raises(ModelError) as raised:
        await runtime.takes_tools(model)
    assert (raised.value.code, raised.value.cause) == (Code.SERVER, "the model did not describe itself")


@in_loop
async def test_a_damaged_file_fails_with_its_cause_and_works_once_mended(runtime, model, tmp_path, capfd):
    whole = (tmp_path / "tiny.gguf").read_bytes()
    (tmp_path / "tiny.gguf").write_bytes(whole[:-2000])
    with pytest.raises(ModelError, match=r"could not load tiny\.gguf: .*corrupted or incomplete") as raised:
        await endpoint_of(runtime, model)
    assert raised.value.code == Code.SERVER
    (tmp_path / "tiny.gguf").write_bytes(whole)
    assert await endpoint_of(runtime, model)
    assert capfd.readouterr() == ("", "")


@in_loop
async def test_a_start_that_takes_too_long_is_ended(runtime, model, children, monkeypatch):
    monkeypatch.setattr(server, "START_TIMEOUT_SECONDS", 0)
    with pytest.raises(ModelError, match="did not load within"):
        await endpoint_of(runtime, model)
    assert children[0].returncode is not None


@in_loop
async def test_a_process_that_died_is_started_again(runtime, model, children):
    await endpoint_of(runtime, model)
    children[0].kill()
    await children[0].wait()
    async with client(runtime, model) as http:
        assert "Hello there" in (await http.post("chat/completions", json=ask("Hi"))).text
    assert len(children) == 2


@in_loop
async def test_a_process_ends_when_idle_but_not_while_in_use(runtime, model, children, monkeypatch):
    monkeypatch.setattr(server, "IDLE_SECONDS", 0.05)
    await endpoint_of(runtime, model)
    async with client(runtime, model) as http:
        await endpoint_of(runtime, model)
        await asyncio.sleep(0.2)
        assert (await http.post("chat/completions", json=ask("Hi"))).is_success
    await until(lambda: children[0].returncode is not None)
    await endpoint_of(runtime, model)
    assert len(children) == 2


@linux_only
@in_loop
async def test_a_process_is_shown_no_secret(runtime, model, children, monkeypatch):
    for name in ["LAB_API_KEY", "HF_TOKEN", "DATABASE_URL", "HTTPS_PROXY"]:
        monkeypatch.setenv(name, "hunter2")
    key = (await endpoint_of(runtime, model)).key
    shown = "".join(Path(f"/proc/{children[0].pid}", name).read_text() for name in ["environ", "cmdline"])  # noqa: ASYNC240
    assert "PATH=" in shown
    assert "hunter2" not in shown
    assert key not in shown


PARENT = """
import asyncio, json, os, sys
from pathlib import Path
from models_app.providers.builtin import runtime, catalog

async def main():
    async with runtime.Runtime(Path(), print).serve(catalog.gguf("mine", sys.argv[1])):
        assert runtime.installed()
        children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
        print(json.dumps([children, list(sys.modules)]), flush=True)
        await asyncio.sleep(60)

asyncio.run(main())
"""


@linux_only
def test_a_parent_imports_nothing_heavy_and_its_child_dies_with_it(model):
    root = Path(__file__).parents[3]
    with subprocess.Popen([sys.executable, "-c", PARENT, model.source], stdout=subprocess.PIPE, cwd=root) as parent:
        [child], modules = json.loads(parent.stdout.readline())
        assert running(child)
        parent.kill()
    asyncio.run(until(lambda: not running(child)))
    assert not {"django", "gguf", "huggingface_hub", "numpy", "tokenizers", "xllamacpp"} & set(modules)
