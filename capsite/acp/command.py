"""The command line, and the agent's process: the proxy lives as long as it does, and ends as it did."""

import argparse
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import NoReturn

from .gate import Gate
from .proxy import Proxy
from .sessions import Sessions
from .words import warn, words

SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")


class Parser(argparse.ArgumentParser):
    def format_help(self) -> str:
        return words("usage") + "\n"

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{words('bad-arguments', cause=message)}\n{self.format_help()}")


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = Parser()
    parser.add_argument("--url", default=os.environ.get("CAPSITE_URL") or "http://127.0.0.1:8000")
    parser.add_argument("--token", default=os.environ.get("CAPSITE_TOKEN", ""))
    parser.add_argument("--approvals", choices=["delegated", "manual"], default="delegated")
    parser.add_argument("agent", nargs=argparse.REMAINDER)
    options = parser.parse_args(arguments)
    if options.agent[:1] == ["--"]:
        del options.agent[0]
    if not options.agent:
        parser.exit(2, parser.format_help())
    return options


def run(arguments: list[str]) -> int:
    options = parse(arguments)
    token = options.token.strip()
    environment = {name: value for name, value in os.environ.items() if not token or value.strip() != token}
    environment.pop("CAPSITE_TOKEN", None)
    try:
        agent = subprocess.Popen(options.agent, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
    except OSError as error:
        warn("no-agent", agent=options.agent[0], cause=error.strerror)
        return 127
    for number in signal.Signals:
        if number.name in SIGNALS:
            signal.signal(number, lambda number, _: agent.send_signal(number))
    assert agent.stdin and agent.stdout
    # Not sys.stdin and sys.stdout: Python aborts if it ends while a thread is blocked on one of those.
    editor_in, editor_out = os.fdopen(os.dup(sys.stdin.fileno()), "rb"), os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    gate = Gate(options.url.strip().rstrip("/"), token, options.approvals)
    proxy = Proxy(editor_out, agent.stdin, gate, Sessions(Path(options.agent[0]).name))
    threading.Thread(target=proxy.read_editor, args=[editor_in], daemon=True).start()
    output = threading.Thread(target=proxy.read_agent, args=[agent.stdout], daemon=True)
    output.start()
    status = agent.wait()
    output.join(0.5)  # no longer, since a child that the agent left behind may hold the pipe open
    while output.is_alive() and proxy.relaying:
        output.join(0.5)
    return status if status >= 0 else 128 - status
