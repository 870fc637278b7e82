"""Most tests talk over HTTP to a real uvicorn in a thread of this process, and set up their data through the ORM."""

import runpy
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import responses
import uvicorn
import uvloop
from django.contrib.contenttypes.management import create_contenttypes
from django.contrib.contenttypes.models import ContentType
from django.db import connections
from django.db.models.signals import post_migrate
from django.test import Client as PageClient
from django.utils import timezone, translation

from capsite.client import Client
from models_app import lifecycle
from models_app.capabilities.breaker import breaker
from models_app.core import background, rate_limits
from models_app.documents import reader
from models_app.models import Provider, SiteSettings, Token, User
from models_app.providers import builtin_provider, calls, config, http
from models_app.providers.editing import save_provider
from models_app.site_settings import cache, current
from models_app.turns import autosave
from models_app.usage import ledger
from tests.fakes.provider import FakeProvider
from tests.fakes.through_requests import RequestsClient
from tests.helpers import PASSWORD, ROOT, Installation, until


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        runpy.run_path(ROOT / "locale/build.py", run_name="__main__")


@pytest.fixture(autouse=True)
def english():
    """Django's test client leaves the language of its last request active."""
    translation.deactivate()


@pytest.fixture(autouse=True)
def empty_ledger_queue():
    """Drop the calls that a test with no database has left, so that they do not reach the next test's."""
    yield
    ledger._pending.clear()


@pytest.fixture(autouse=True)
def default_site_settings():
    """Start from the default settings, with or without a database. Emptying the database announces no change."""
    cache.clear()
    cache.values()[SiteSettings] = current._last_read = SiteSettings()
    timezone.deactivate()


@pytest.fixture(scope="session")
def server(django_db_setup, django_db_blocker):
    # Django would put these rows back after every test, which is slow, and nothing here uses them.
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)
    lifecycle.collect_static()
    from capsite import asgi

    listener = socket.create_server(("127.0.0.1", 0))
    running = uvicorn.Server(uvicorn.Config(asgi.application, lifespan="off", log_config=None, access_log=False))

    async def serve():
        async with lifecycle.calling_models():
            await running.serve([listener])

    thread = threading.Thread(target=lambda: uvloop.run(serve()), daemon=True)
    thread.start()
    until(lambda: running.started)
    yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    lifecycle.end_streams()
    running.should_exit = True
    thread.join(10)
    with django_db_blocker.unblock():
        close_connections(background.READS, background.VIEWS, background.TASKS, background.CHECKS, background.UPLOADS)
        close_connections(reader.POOL)


def close_connections(*pools: ThreadPoolExecutor):
    """PostgreSQL will not drop a database that a thread is still connected to."""
    for pool in pools:
        together = threading.Barrier(pool._max_workers)
        for job in [
            pool.submit(lambda b=together: (b.wait(10), connections.close_all())) for _ in range(together.parties)
        ]:
            job.result()


@pytest.fixture
def site(server, transactional_db, monkeypatch):
    """The URL of a running site with an empty database."""
    monkeypatch.setattr(calls, "FIRST_WAIT_SECONDS", 0.01)
    ContentType.objects.clear_cache()
    builtin_provider.install()
    background.spawn(autosave.keep_saved())
    yield server
    lifecycle.end_streams()
    background.wait(background.cancel_all())
    ledger.flush()
    breaker.failing.clear()
    rate_limits.recent.clear()
    config.defaults.clear()


@pytest.fixture
def clock(monkeypatch):
    """The breaker's clock. Add to `clock.now` to let time pass."""

    class Clock:
        now = 1_800_000_000.0

    monkeypatch.setattr(breaker, "clock", lambda: Clock.now)
    return Clock


@pytest.fixture
def new_fake():
    fakes = []
    yield lambda: fakes.append(FakeProvider()) or fakes[-1]
    for fake in fakes:
        fake.close()


@pytest.fixture
def fake(new_fake):
    return new_fake()


@pytest.fixture
def stubs(server, monkeypatch):
    """Answers the unstreamed calls to providers from `responses`. A call that has no stub fails, and goes nowhere."""
    monkeypatch.setattr(http, "client", RequestsClient)
    with responses.RequestsMock() as mock:
        yield mock


@pytest.fixture
def lab(site, fake):
    """The provider "lab", with the models alpha and beta, served by `fake`."""
    provider = Provider(id="lab", preset="custom", base_url=fake.url)
    save_provider(provider, dict.fromkeys(fake.models))
    return provider


@pytest.fixture
def user(site):
    return User.objects.create_user("ada", password=PASSWORD)


@pytest.fixture
def sdk_for(site):
    clients = []
    yield lambda user: clients.append(Client(site, Token.issue(user, "test"))) or clients[-1]
    for client in clients:
        client.close()


@pytest.fixture
def sdk(sdk_for, user):
    return sdk_for(user)


@pytest.fixture
def stranger(sdk_for):
    """The SDK, as another user."""
    return sdk_for(User.objects.create_user("grace"))


@pytest.fixture
def chat(sdk, lab):
    """The id of a blank conversation on lab/alpha."""
    conversation = sdk.create_conversation()
    sdk.set_model(conversation, "lab/alpha")
    return conversation


def signed_in(user):
    client = PageClient()
    client.force_login(user)
    return client


@pytest.fixture
def pages(user):
    """Django's test client, signed in as `user`."""
    return signed_in(user)


@pytest.fixture
def admin_pages(site):
    return signed_in(User.objects.create_superuser("root", password=PASSWORD))


@pytest.fixture
def installation(tmp_path):
    installed = Installation(tmp_path / "home")
    yield installed
    installed.stop()
