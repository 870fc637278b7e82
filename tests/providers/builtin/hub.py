"""As much of the model hub as its client needs, with faults to order."""

import hashlib
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}  # "owner/repo": {file name: content}
        self.fetched = []
        self.refusal = None  # a status with which to answer everything
        self.midway = lambda: None  # called between the halves of a file
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        repo, _, name = path[1:].partition("/resolve/main/")
        listed = hub.repos.get(path.removeprefix("/api/models/").removesuffix("/tree/main"))
        if hub.refusal:
            self.head(hub.refusal, 0)
        elif listed is not None:
            listing = json.dumps([{"type": "file", "path": name, "size": 1, "oid": "0"} for name in listed]).encode()
            self.head(200, len(listing))
            self.wfile.write(listing)
        elif (content := hub.repos.get(repo, {}).get(name)) is None:
            self.head(404, 0)
        else:
            self.head(200, len(content), etag=hashlib.sha256(content).hexdigest())
            if self.command == "GET":
                hub.fetched.append(name)
                with suppress(ConnectionError):
                    self.wfile.write(content[: len(content) // 2])
                    hub.midway()
                    self.wfile.write(content[len(content) // 2 :])

    do_HEAD = do_GET

    def head(self, status, length, etag=""):
        self.send_response(status)
        for name, value in {"Content-Length": length, "ETag": f'"{etag}"', "X-Repo-Commit": "c" * 40}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass
