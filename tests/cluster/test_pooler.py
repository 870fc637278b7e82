"""capsite behind a real PgBouncer, which keeps nothing from one transaction to the next."""

import subprocess
from pathlib import Path

import pytest

from capsite.client import Client
from tests.helpers import free_port, listening, program, until

pytestmark = pytest.mark.live

POOLER = """
[databases]
postgres = host=127.0.0.1 port=%(server_port)d user=capsite
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %(port)d
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_reset_query_always = 1
"""


@pytest.fixture
def pooled_url(cluster):
    port = free_port()
    settings = Path(cluster.postgres.folder, "pgbouncer.ini")
    settings.write_text(POOLER % {"server_port": cluster.postgres.port, "port": port})
    with subprocess.Popen([program("pgbouncer"), "--quiet", settings], user=cluster.postgres.user, cwd="/") as pooler:
        until(lambda: listening(port))
        yield f"postgres://capsite@127.0.0.1:{port}/postgres"
        pooler.kill()


def test_turns_are_stored_through_a_pooler(cluster, pooled_url):
    host = cluster.new_host("pooled")
    host.env["DATABASE_URL"] = pooled_url
    host.start()
    sdk = Client(host.url, cluster.token)
    chat = sdk.create_conversation()
    for _ in range(10):
        sdk.ask(chat, "Hello")
    assert [message["status"] for message in sdk.get_conversation(chat)["messages"]] == ["done"] * 20
    until(lambda: cluster.postgres.query("SELECT count(*) FROM models_app_call") == [(10,)])
    host.stop()
