"""Serves an embedding model as OpenAI does, or a rerank model as Cohere does."""

import base64
import json
import os
import secrets
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import TypeVar

from tokenizers import Encoding

from models_app.wire.types import Json

from .bert import Bert
from .pipe import report

MAX_TEXTS = 2048
MAX_BODY_BYTES = 32 * 2**20
THREADS_PER_REQUEST = min(4, os.cpu_count() or 1)

T = TypeVar("T")


def main(name: str, files: list[str], facts: Json, key: str) -> None:
    if sys.platform != "win32":
        os.nice(10)  # indexing must not slow an answer
    bert = Bert(files, facts["context_limit"])
    path, answer = ("/v1/embeddings", embeddings) if facts["kind"] == "embedding" else ("/v1/rerank", rerank)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            if not secrets.compare_digest(self.headers.get("Authorization", "").encode(), f"Bearer {key}".encode()):
                return self.refuse(401, "wrong key")
            try:
                if not 0 <= (length := int(self.headers.get("Content-Length", 0))) <= MAX_BODY_BYTES:
                    return self.refuse(413, f"a request holds at most {MAX_BODY_BYTES} bytes")
                body = json.loads(self.rfile.read(length))
                if self.path != path:
                    return self.refuse(404, f"{name} serves only {path}")
                if not isinstance(body, dict):
                    return self.refuse(400, "the body must be a JSON object")
                return self.reply(200, {"model": name, **answer(bert, body)})
            except ValueError as error:
                return self.refuse(400, str(error))

        def refuse(self, status: int, message: str) -> None:
            self.reply(status, {"error": {"message": message}})

        def reply(self, status: int, body: Json) -> None:
            content = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    class Server(ThreadingTCPServer):
        request_queue_size = 128

    server = Server(("127.0.0.1", 0), Handler)
    report(port=server.server_address[1])
    server.serve_forever(poll_interval=60)


def embeddings(bert: Bert, body: Json) -> Json:
    given, form = body.get("input"), body.get("encoding_format") or "float"
    if form not in ("float", "base64"):
        raise ValueError("encoding_format must be float or base64")
    if body.get("dimensions") not in (None, bert.shape["hidden_size"]):
        raise ValueError(f"this model has {bert.shape['hidden_size']} dimensions")
    batch = [bert.tokenize(text) for text in texts("input", [given] if isinstance(given, str) else given)]
    data = [
        {
            "object": "embedding",
            "index": index,
            "embedding": vector.tolist() if form == "float" else base64.b64encode(vector.tobytes()).decode(),
        }
        for index, vector in enumerate(side_by_side(bert.embed, batch))
    ]
    used = sum(map(len, batch))
    return {"object": "list", "data": data, "usage": {"prompt_tokens": used, "total_tokens": used}}


def rerank(bert: Bert, body: Json) -> Json:
    query, top = body.get("query"), body.get("top_n")
    if not isinstance(query, str):
        raise ValueError("query must be a text")
    if not (top is None or (isinstance(top, int) and top > 0)):
        raise ValueError("top_n must be a whole number above zero")
    batch = [bert.tokenize(query, document) for document in texts("documents", body.get("documents"))]
    ranked = sorted(enumerate(side_by_side(bert.relevance, batch)), key=lambda scored: -scored[1])
    return {"results": [{"index": index, "relevance_score": score} for index, score in ranked[:top]]}


def texts(field: str, given: object) -> list[str]:
    if not (isinstance(given, list) and len(given) <= MAX_TEXTS and all(isinstance(text, str) for text in given)):
        raise ValueError(f"{field} must be a list of at most {MAX_TEXTS} texts")
    return given


def side_by_side(function: Callable[[Encoding], T], batch: list[Encoding]) -> list[T]:
    """Each request has threads of its own, so a query never queues behind a batch that is being indexed."""
    with ThreadPoolExecutor(THREADS_PER_REQUEST) as pool:
        return list(pool.map(function, batch))
