"""Times capsite, and Open WebUI and LiteLLM beside it. Run: python -m tests.bench.compare [--peer]"""

import argparse
import asyncio
import itertools
import os
import platform
import re
import resource
import sys
import time
from contextlib import AsyncExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
import uvloop

from tests.bench.compare import browser_measures as browser
from tests.bench.compare import deployments, network, peer_driver, provider, table
from tests.bench.compare import page_measures as page
from tests.bench.compare import server_measures as server
from tests.bench.compare.capsite_driver import Capsite
from tests.bench.compare.gateway import drivers as gateway_drivers
from tests.bench.compare.gateway import report as gateway
from tests.bench.compare.load import DEADLINE_SECONDS, cause
from tests.bench.compare.product import client


class Size(NamedTuple):
    runs: int
    short_runs: int  # of a measure that takes about a second
    tokens: int
    streams: int
    burst: int
    flood: int
    answer: int


FULL = Size(runs=3, short_runs=5, tokens=500, streams=50, burst=200, flood=500, answer=2000)
QUICK = Size(runs=1, short_runs=2, tokens=100, streams=10, burst=20, flood=40, answer=200)

# In this order: memory is read before anything else has raised it, and a server may not get over the burst.
SERVER_FIRST = [server.start, server.single, server.streams]
BROWSER = [browser.cold, browser.history, browser.answer, browser.hang, page.chat, page.tools, page.pdf]
SERVER_LAST = [server.burst, server.flood, server.long, server.documents]
DEPLOYMENTS = {
    deployments.on_sqlite: [*SERVER_FIRST, *BROWSER, *SERVER_LAST],
    deployments.over_tls: [server.tls],
    deployments.in_a_cluster: [server.cluster],
}
MEASURES = [each.__name__ for measures in DEPLOYMENTS.values() for each in measures]
MEASURE_SECONDS = 300


@contextmanager
def attempt(kind, name, figures):
    """Notes a failure instead of raising it, so that the other measures are still taken."""
    began = time.perf_counter()
    print(f"{kind.name}: {name}", file=sys.stderr)
    try:
        yield
    except Exception as error:
        figures.notes.append(f"{name} failed: {cause(error)}")
        print(f"    {figures.notes[-1]}", file=sys.stderr)
    print(f"    {time.perf_counter() - began:.0f} s", file=sys.stderr)


async def set_up(kind, deploy, fake, users, stack):
    """Returns a product that is set up afresh in one deployment, and runs until the stack is closed."""
    folder = Path(stack.enter_context(TemporaryDirectory(prefix="capsite-bench-")))
    product = kind(folder, stack.enter_context(deploy(fake)), await stack.enter_async_context(client()))
    stack.callback(product.stop)
    await product.set_up(users)
    return product


async def take(measures, deploy, size, fake, results):
    """Takes these measures in one deployment. The products take turns at each, because a machine's speed drifts."""
    crowds = {server.flood: size.flood, server.burst: size.burst}
    stack, products = AsyncExitStack(), {}

    def is_for(kind, measure):
        return kind is Capsite or measure.__name__ not in table.CAPSITE_ALONE

    try:
        for kind, figures in results.items():
            if users := [crowds.get(measure, size.streams) for measure in measures if is_for(kind, measure)]:
                with attempt(kind, f"setting up {deploy.__name__.replace('_', ' ')}", figures):
                    products[kind] = await set_up(kind, deploy, fake, max(users), stack)
        for measure, (kind, product) in itertools.product(measures, products.items()):
            if not is_for(kind, measure):
                continue
            with attempt(kind, measure.__name__, results[kind]):
                async with asyncio.timeout(MEASURE_SECONDS):
                    await asyncio.gather(*(each.at_rest() for each in products.values() if each.alive))
                    if not product.alive:
                        await product.start()
                    await server.warm_up(product)
                    await measure(product, size, results[kind])
    finally:
        with attempt(Capsite, "stopping", results[Capsite]):
            await stack.aclose()


def take_all(names, size, results):
    with provider.running() as fake:
        for deploy, offered in DEPLOYMENTS.items():
            if measures := [measure for measure in offered if measure.__name__ in names]:
                uvloop.run(take(measures, deploy, size, fake, results))


@contextmanager
def output_as_progress():
    """Sends all output to standard error, also that of PostgreSQL and Redis, so that the report stands alone."""
    report = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(report, 1)


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores shared by the server, the fake provider "
        f"and the clients, {psutil.virtual_memory().total / 2**30:.0f} GiB; {platform.system()}, "
        f"Python {platform.python_version()}, {browser.version()}."
    )


def print_chat_report(size, names, results):
    print(table.markdown(size, names, results[Capsite], results.get(peer_driver.Peer)), end="\n\n")
    for kind, figures in results.items():
        print(f"- {kind.describe()}", *(f"  - {note}" for note in figures.notes), sep="\n")
    print(
        f"- Medians of {size.runs} runs, or of {size.short_runs} for pages and single streams; one run for bursts, "
        f"the streams over TLS and in a cluster, memory, bytes, documents and the long answer in the browser. "
        f"A stream gets {DEADLINE_SECONDS} s."
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench.compare", description=__doc__)
    parser.add_argument("--peer", action="store_true", help="also install and measure Open WebUI and LiteLLM")
    choices = [*MEASURES, "gateway"]
    parser.add_argument("--only", action="append", choices=choices, help="take this measure alone; may be repeated")
    parser.add_argument("--skip", action="append", choices=choices, help="leave this measure out; may be repeated")
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that everything runs")
    options = parser.parse_args()
    size = QUICK if options.quick else FULL
    chosen = set(options.only or choices) - set(options.skip or [])
    names, with_gateway = [name for name in MEASURES if name in chosen], "gateway" in chosen
    if options.peer:
        if names:
            peer_driver.install()
        if with_gateway:
            gateway_drivers.install()
        network.isolate()
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard_limit, 10_000), hard_limit))  # the servers inherit it

    load_before = os.getloadavg()[0]
    results = {kind: table.Figures() for kind in ([Capsite, peer_driver.Peer] if options.peer else [Capsite])}
    gateway_report = ""
    with output_as_progress(), suppress(KeyboardInterrupt):  # Ctrl+C still gives the figures so far
        take_all(names, size, results)
        if with_gateway:
            gateway_report = gateway.run(options.peer, options.quick)

    if names:
        print_chat_report(size, names, results)
    if gateway_report:
        print("", gateway_report, sep="\n")
    print(f"- {machine()} Load average at the start: {load_before:.1f}.")


if __name__ == "__main__":
    main()
