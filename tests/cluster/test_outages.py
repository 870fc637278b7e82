"""What a site of several processes does when Redis, PostgreSQL or one of its own processes fails."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from capsite.client import Client
from tests.cluster.test_cluster import begin, last, read_until
from tests.fakes.provider import answer, error
from tests.helpers import listening, until

pytestmark = pytest.mark.live


def stored(cluster, chat, column):
    query = f"SELECT {column} FROM models_app_message WHERE conversation_id = %s AND role = 'assistant' ORDER BY id"
    return cluster.postgres.query(query, chat)[0][0]


def lamps(*sdks):
    return {sdk.get_model_capabilities()["utility"]["health"] for sdk in sdks}


def test_stop_through_another_process_works_with_redis_away(cluster):
    chat = begin(cluster, cluster.a, "So far", threading.Event())
    until(lambda: stored(cluster, chat, "parts"))
    with cluster.redis.away():
        cluster.b.stop(chat)
        assert (last(cluster.b, chat)["status"], last(cluster.b, chat)["text"]) == ("stopped", "So far")
        until(lambda: stored(cluster, chat, "stats"))  # The turn has ended, though its model never did.
        assert cluster.a.ask(chat, "Again")["status"] == "done"


def test_lamps_agree_after_redis_was_away_and_on_a_process_that_starts_later(cluster):
    cluster.a.set_default_models(utility="lab/beta")
    cluster.fake.respond = lambda seen: error(401) if seen.body["model"] == "beta" else answer("Fine.")
    with cluster.redis.away():
        for _ in range(3):
            cluster.a.ask(cluster.a.create_conversation(), "Title me")
        until(lambda: lamps(cluster.a) == {"degraded"})
        assert lamps(cluster.b) == {"ok"}
    until(lambda: lamps(cluster.a, cluster.b) == {"degraded"})

    (late := cluster.new_host("late")).start()
    until(lambda: lamps(Client(late.url, cluster.token)) == {"degraded"})
    late.stop()

    with cluster.redis.away():
        cluster.b.retry_model_capability("utility")
    until(lambda: lamps(cluster.a, cluster.b) == {"ok"})
    cluster.a.set_default_models(utility=None)
    cluster.fake.respond = cluster.fake.by_default


def test_a_frozen_postgresql_gives_every_request_a_503_and_loses_no_answer(cluster):
    chat = begin(cluster, cluster.a, "One ", frozen := threading.Event(), "two")
    paths = ["/healthz", f"/api/conversations/{chat}"] * 40  # These are many more than there are threads.
    headers = {"Authorization": f"Bearer {cluster.token}"}
    with cluster.postgres.frozen(), httpx.Client(base_url=cluster.hosts[0].url, headers=headers, timeout=30) as http:
        frozen.set()
        with ThreadPoolExecutor(len(paths)) as pool:
            replies = list(pool.map(http.get, paths))
    assert {reply.status_code for reply in replies} == {503}
    assert replies[1].json()["error"]["code"] == "database-unavailable"
    until(lambda: all(httpx.get(f"{host.url}/healthz").status_code == 200 for host in cluster.hosts[:2]))
    assert (cluster.b.wait(chat)["status"], last(cluster.a, chat)["text"]) == ("done", "One two")


def test_no_request_fails_on_a_connection_that_the_server_closed_while_it_was_idle(cluster):
    for _ in range(20):  # so that many threads hold a connection
        cluster.a.create_conversation()
    others = "FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid != pg_backend_pid()"
    assert cluster.postgres.query(f"SELECT pg_terminate_backend(pid, 10000) {others}")
    assert all(cluster.a.create_conversation() for _ in range(20))


def test_a_query_that_is_only_slow_is_left_to_finish(cluster):
    code = "from django.db import connection; connection.cursor().execute('SELECT pg_sleep(4)')"
    done = cluster.hosts[0].run("shell", "-c", code)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_process_that_wakes_up_leaves_its_interrupted_answer_alone(cluster):
    chat = begin(cluster, cluster.a, "Tidal ", asleep := threading.Event(), "waves")
    until(lambda: stored(cluster, chat, "parts"))
    busy = "state = 'idle in transaction' OR wait_event_type = 'Lock'"
    with cluster.postgres.connect() as database:  # The lock keeps the process from falling asleep inside its save.
        database.execute("LOCK models_app_message")
        cluster.hosts[0].server.send_signal(signal.SIGSTOP)
        database.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {busy}")
        database.execute("UPDATE models_app_message SET alive_at = alive_at - interval '1 minute'")
    try:
        asleep.set()
        until(lambda: last(cluster.b, chat)["status"] == "interrupted", 40)
    finally:
        cluster.hosts[0].server.send_signal(signal.SIGCONT)
    until(lambda: stored(cluster, chat, "stats"))
    assert (last(cluster.a, chat)["status"], last(cluster.a, chat)["text"]) == ("interrupted", "Tidal ")
    query = "SELECT terms FROM models_app_found WHERE conversation_id = %s AND terms LIKE '%%tidal%%'"
    assert len(cluster.postgres.query(query, chat)) == 1


def test_workers_end_with_a_parent_that_is_killed(cluster):
    (host := cluster.new_host("orphans")).start("--workers", "2")
    chat = begin(cluster, Client(host.url, cluster.token), "So far", threading.Event())
    read_until(cluster.b.events(chat), "So far")
    assert "already serving" in host.run("restore", "site.zip").stderr
    host.server.kill()
    until(lambda: not listening(host.port), 30)
    assert (cluster.b.wait(chat)["status"], last(cluster.b, chat)["text"]) == ("interrupted", "So far")
