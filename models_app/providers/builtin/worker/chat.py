"""Serves a GGUF with the llama.cpp server that xllamacpp embeds."""

import os
import re
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlsplit

import xllamacpp  # type: ignore[import-untyped]

from models_app.wire.types import Json

from .pipe import report

SLOTS = 2  # an answer and its title; further requests queue
DEFAULT_CONTEXT = 8192  # llama.cpp lowers it for a model that was trained on less
SAMPLING_NAMES = {"temperature": "temp", "presence_penalty": "penalty_present"}


def main(name: str, files: list[str], facts: Json, key: str) -> None:
    params = xllamacpp.CommonParams()
    params.model.path = files[0]
    params.model_alias = {name}
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.ui = params.endpoint_slots = False
    # Each slot has the whole limit to itself, so one long conversation cannot make another fail.
    params.n_parallel, params.kv_unified = SLOTS, False
    params.n_ctx = SLOTS * facts.get("context_limit", DEFAULT_CONTEXT)
    params.cache_ram_mib = 512  # for the prompts of other conversations; the default is 8 GB
    # The model's own template decides how reasoning and tool calls are told from the answer.
    params.use_jinja = True
    params.reasoning_format = xllamacpp.common_reasoning_format.COMMON_REASONING_FORMAT_DEEPSEEK
    for setting, value in facts.get("default_sampling", {}).items():
        setattr(params.sampling, SAMPLING_NAMES.get(setting, setting), value)

    server = start(params)
    report(port=urlsplit(server.listening_address).port)
    threading.Event().wait()


def start(params: xllamacpp.CommonParams) -> xllamacpp.Server:
    """llama.cpp says why a model does not load only in its log, so that is kept for as long as loading takes."""
    silence = os.dup(2)
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 2)
        try:
            return xllamacpp.Server(params)
        except RuntimeError as error:
            log.seek(0)
            found = re.search(r" E (?:\w+: +)?(.+)", log.read().decode(errors="replace"))
            raise ValueError(f"could not load {Path(params.model.path).name}: {found[1] if found else error}") from None
        finally:
            os.dup2(silence, 2)
