"""A chat turn before and while the real built-in embedder indexes: python -m tests.bench.indexing"""

import random
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from capsite.client import Client
from tests.fakes.provider import FakeProvider
from tests.helpers import Installation, until

WORDS = ["harbour", "tide", "berth", "storm", "lantern", "ledger", "迁移", "计划", "缓存"]


def turn_milliseconds(sdk):
    times = []
    for _ in range(40):
        chat, began = sdk.create_conversation(), time.perf_counter()
        sdk.ask(chat, "Hello")
        times.append((time.perf_counter() - began) * 1000)
        time.sleep(0.1)
    return median(times)


def encoder_of(server):
    children = [child for child in server.children() if "encode" in (child.as_dict(["cmdline"])["cmdline"] or [])]
    return children[0] if children else None


def main(site):
    site.configure(f"providers: {{lab: {{base_url: '{FakeProvider().url}'}}}}\ndefaults: {{chat: lab/alpha}}")
    sdk, rng = Client(site.url, site.token()), random.Random(1)
    site.start()
    server = psutil.Process(site.server.pid)
    for number in range(200):
        sdk.create_note(f"Note {number}", " ".join(rng.choices(WORDS, k=400)))
    print(f"before: {turn_milliseconds(sdk):.1f} ms a turn, {server.memory_info().rss / 1e6:.0f} MB")
    sdk.set_default_models(embedding="builtin/minilm-multilingual")
    encoder = until(lambda: encoder_of(server), 600)
    until(lambda: encoder.cpu_times().user > 3, 60)
    encoder.cpu_percent()
    print(f"indexing: {turn_milliseconds(sdk):.1f} ms a turn, {server.memory_info().rss / 1e6:.0f} MB")
    print(f"the encoder used {encoder.cpu_percent():.0f}% of a core meanwhile")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder, "home"))
        try:
            main(installation)
        finally:
            installation.stop()
