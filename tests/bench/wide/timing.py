"""Measures the CPU time and the queries of requests, and finds the URLs that no request reached."""

import asyncio
import re
import resource
import time
from unittest.mock import patch
from urllib.parse import urlsplit

from django.db import connection
from django.test import Client
from django.urls import get_resolver, resolve

from models_app.core import background
from models_app.turns import live_answer
from models_app.urls import api
from models_app.web.deferred import DeferredResponse
from tests.bench.accounts import queries, routes
from tests.helpers import until

ENOUGH_MILLISECONDS = 1000


def cpu():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def route_name(route):
    return "/" + re.sub(r"\^?\(\?P.*\)|<[^>]+>|\{[^}]+\}", "ID", route.removeprefix("/"))


async def drain(response):
    async for _chunk in response:
        pass


async def finish(deferred):
    """Does what capsite/asgi.py does with a deferred response, which Django's test client knows nothing of."""
    response = await deferred.resolve()
    if response.streaming:
        await drain(response)
    deferred.on_close()
    return response


class Timings:
    """`rows` maps a name to (milliseconds, queries), and `refused` to a status. `wanted` picks the reads by name."""

    def __init__(self, wanted):
        self.wanted, self.rows, self.refused, self.reached = re.compile(wanted), {}, {}, set()

    def measure(self, name, work, times=1):
        """Keeps the best run under this name. `work` may return a response, and a refusal is not timed."""
        spent = 0
        for _ in range(times):
            with queries() as seen:
                started = cpu()
                response = work()
                took = (cpu() - started) * 1000
            if getattr(response, "status_code", 200) >= 400:
                self.refused[name] = response.status_code
                break
            self.rows[name] = min((took, len(seen)), self.rows.get(name, (took, len(seen))))
            if (spent := spent + took) > ENOUGH_MILLISECONDS:
                break
        return response

    def measure_locks(self, name, work):
        """Runs `work`, and keeps the CPU time of its longest transaction, for which every other writer waits."""
        began, held, commit, begin = [], [0], connection._commit, connection._start_transaction_under_autocommit
        with (
            patch.object(connection, "_start_transaction_under_autocommit", lambda: (begin(), began.append(cpu()))),
            patch.object(connection, "_commit", lambda: (commit(), held.append(cpu() - began[-1]))),
        ):
            work()
        self.rows[f"{name}: longest write lock"] = (max(held) * 1000, 0)

    def not_timed(self):
        """Each method of the API, and each other route, that never answered."""
        schema = api.get_openapi_schema()["paths"]
        calls = {f"{method.upper()} {route_name(path)}" for path, methods in schema.items() for method in methods}
        pages = {route_name(route) for route in routes(get_resolver().url_patterns)} - set(map(route_name, schema))
        return sorted(calls - self.reached) + sorted(pages - {name.split()[1] for name in self.reached})


class Visitor:
    """A user whose requests are timed under their method and route, up to the end of any turn that they start."""

    def __init__(self, timings, user, **headers):
        self.timings, self.client = timings, Client(headers={"host": "localhost", **headers})
        if user:
            self.client.force_login(user)

    def send(self, method, address, data=None, note="", times=1, as_form=False, read=drain, then=None, refused=False):
        """`read` takes a stream, `then` waits for work in the background, and `refused` times a refusal."""
        route = f"{method} {route_name(resolve(urlsplit(address).path).route)}"
        name = f"{route}, {note}" if note else route
        is_json = method != "GET" and address.startswith(("/api/", "/v1/")) and not as_form
        options = {"content_type": "application/json"} if is_json else {}

        def work():
            with patch.object(DeferredResponse, "close"):
                response = getattr(self.client, method.lower())(address, data, **options)
            if isinstance(response, DeferredResponse):
                response = background.wait(finish(response))
            elif response.streaming:
                background.wait(read(response)) if response.is_async else response.getvalue()
            if method != "GET":
                background.wait(asyncio.sleep(0))  # by now a turn has begun
                until(lambda: not live_answer.own, 120)
            if then:
                then()
            assert not refused or 400 <= response.status_code < 500, name
            return None if refused else response

        if method == "GET" and not self.timings.wanted.search(name):
            return None
        response = self.timings.measure(name, work, times)
        if refused or response.status_code < 400:
            self.timings.reached.add(route)
        return response

    def get(self, address, note=""):
        return self.send("GET", address, note=note, times=3)

    def post(self, address, data=None, **options):
        return self.send("POST", address, data, **options)
