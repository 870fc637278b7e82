import errno
import ipaddress
import socket
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management.base import CommandError
from django.urls import reverse
from django.utils.translation import gettext, gettext_noop

from models_app import lifecycle
from models_app.management.base import CapsiteCommand
from models_app.views import first_run


class Command(CapsiteCommand):
    help = gettext_noop("Migrates the database and serves capsite.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help=gettext("0.0.0.0 opens the site to your network"))
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        listener = listen(host, port)
        address, port = listener.getsockname()[:2]
        ip = ipaddress.ip_address(address)
        shown = "127.0.0.1" if ip.is_unspecified else f"[{host}]" if ":" in host else host
        # Without CAPSITE_URL, nothing says by which names the network knows this machine.
        settings.ALLOWED_HOSTS.append(shown if ip.is_loopback or settings.PUBLIC_URL else "*")
        lifecycle.collect_static()

        url = settings.PUBLIC_URL or f"http://{shown}:{port}"
        link = url + reverse("claim", args=[first_run.CLAIM])  # this also loads the views before the first request
        self.stdout.write(gettext("capsite is serving at %(url)s") % {"url": url})
        if first_run.unclaimed():
            self.stdout.write(gettext("Open this one-time link to create the admin:") + f"\n\n  {link}\n\n")
        self.stdout.flush()

        config = uvicorn.Config(
            "capsite.asgi:application",
            lifespan="on",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        with suppress(KeyboardInterrupt):
            Server(config).run([listener])


class Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        lifecycle.end_streams()  # uvicorn waits for open responses before it tells the application anything
        await super().shutdown(sockets)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            message = gettext("Port %(port)d is in use. Stop what is using it, or choose another with --port.")
        else:
            message = gettext("Cannot listen on %(host)s, port %(port)d (%(cause)s). Check --host and --port.")
        raise CommandError(message % {"host": host, "port": port, "cause": error}) from None
