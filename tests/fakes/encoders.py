"""Embedding and rerank models for the scriptable server, in which a few words share a meaning."""

import re
import zlib

from models_app.providers.editing import save_provider
from tests.fakes.provider import json_response

MEANINGS = {"puppy": "dog", "hound": "dog", "automobile": "car", "狗": "dog"}


def vector(text, model="small", size=64):
    """Each model lays the same words out differently."""
    values = [0.0] * size
    for word in re.findall(r"[a-z]+|\w", text.lower()):
        values[zlib.crc32(f"{MEANINGS.get(word, word)} {model}".encode()) % size] += 1
    return values


class Encoders:
    def __init__(self, fake, provider):
        self.fake = fake
        self.sizes = {"small": 512, "other": 512, "large": 1024}
        self.fault = lambda texts: None  # may return a Response to send instead
        self.embedded = []
        save_provider(provider, dict.fromkeys(self.sizes, "embedding") | {"judge": "rerank", "alpha": "chat"})
        fake.respond = self.respond

    def respond(self, seen):
        if seen.path.endswith("/embeddings"):
            texts, model = seen.body["input"], seen.body["model"]
            if failure := self.fault(texts):
                return failure
            self.embedded += texts
            data = [{"index": at, "embedding": vector(text, model, self.sizes[model])} for at, text in enumerate(texts)]
            return json_response({"data": data[::-1]})
        if seen.path.endswith("/rerank"):  # it likes long documents
            scores = [{"index": at, "relevance_score": len(text)} for at, text in enumerate(seen.body["documents"])]
            return self.fault(seen.body["documents"]) or json_response({"results": scores})
        return self.fake.by_default(seen)
