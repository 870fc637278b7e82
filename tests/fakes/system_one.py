"""A scriptable System One server on loopback."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODELS = ("jev-latest", "jev-preview")


def approve(state, name):
    return 0.97 if name == "serves_request" else 0.01


class SystemOne:
    """Use as a context manager. `judge(state, question name)` gives each yes-or-no answer.

    `queue` holds (status, JSON or bytes) replies that go out first; `delay` holds every answer back, in seconds;
    `requests` keeps the body of each decision call.
    """

    def __init__(self, judge=approve, key=None, port=0):
        self.judge, self.key, self.port = judge, key, port
        self.queue = deque()
        self.delay = 0
        self.requests = []
        self.server = None
        self.stopped = threading.Event()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        """After `stop`, this listens on the same port again."""
        self.stopped.clear()
        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.server.fake = self
        self.port = self.server.server_port
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def stop(self):
        if self.server:
            self.stopped.set()
            self.server.shutdown()
            self.server.server_close()
            self.server = None

    __enter__ = start

    def __exit__(self, *exception):
        self.stop()

    def reply(self, body):
        if self.queue:
            return self.queue.popleft()
        if problems := [{"loc": ["body", *loc], "msg": msg, "type": "value_error"} for loc, msg in faults(body)]:
            return 422, {"detail": problems}
        answers = {name: self.answer(body["state"], name, question) for name, question in body["questions"].items()}
        usage = {"input_tokens": len(json.dumps(body)) // 4, "output_tokens": len(answers)}
        return 200, {"model": body["model"], "usage": usage, "answers": answers}

    def answer(self, state, name, question):
        if question["type"] == "noul":
            return {"type": "noul", "noul": self.judge(state, name)}
        criteria = question["criteria"]
        if question["type"] == "choice":
            options, rest = list(criteria), {"choice": next(iter(criteria))}
        else:
            legend = {str(level): text for level, text in enumerate(criteria)}
            options, rest = list(legend), {"score": 0.0, "legend": legend}
        probabilities = {option: float(option == options[0]) for option in options}
        return {"type": question["type"], "confidence": 1.0, "probabilities": probabilities, **rest}


def faults(body):
    if not isinstance(body, dict):
        yield [], "Input should be an object"
        return
    for name, kind in {"model": str, "state": str | dict | list, "questions": dict}.items():
        if not isinstance(body.get(name), kind):
            yield [name], "Field required"
            return
    if not body["questions"]:
        yield ["questions"], "At least one question is required"
    for name, question in body["questions"].items():
        kind = question.get("type") if isinstance(question, dict) else None
        if kind not in ("noul", "choice", "score"):
            yield ["questions", name, "type"], "Unknown question type"
            continue
        criteria = question.get("criteria")
        shape = {"noul": dict | None, "choice": dict, "score": list}[kind]
        if not isinstance(criteria, shape) or (kind != "noul" and not criteria):
            yield ["questions", name, "criteria"], "Criteria do not fit the question type"


class Handler(BaseHTTPRequestHandler):
    """Speaks HTTP/1.0, so no connection outlives a stop."""

    def do_GET(self):
        if self.admitted("/v1/models"):
            models = [{"name": name, "description": "A fake.", "release_date": "2026-09-15"} for name in MODELS]
            self.send(200, {"models": models})

    def do_POST(self):
        fake = self.server.fake
        try:
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        except ValueError:
            body = None
        if self.admitted("/v1/systemone"):
            fake.requests.append(body)
            if not fake.stopped.wait(fake.delay):
                self.send(*fake.reply(body))

    def admitted(self, path):
        key = self.server.fake.key
        if self.path.partition("?")[0] != path:
            self.send(404, {"detail": "Not Found"})
        elif key and self.headers.get("Authorization") != f"Bearer {key}":
            self.send(401, {"detail": "Invalid API key"})
        else:
            return True
        return False

    def send(self, status, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # the client gave up waiting

    def log_message(self, *args):
        pass
