import httpx
import pytest

from tests.fakes.claude_code import ALLOW, Hook, last_record, waiting_card
from tests.helpers import until

pytestmark = pytest.mark.live


def test_an_agents_card_is_answered_elsewhere_and_does_not_outlive_its_process(cluster):
    host = cluster.hosts[0]
    hook = Hook(host.url, cluster.token)
    reply = hook.later()
    cluster.b.answer_approval(waiting_card(cluster.b)["id"], "allow_once")
    assert reply.result() == ALLOW

    reply = hook.later()
    waiting_card(cluster.b)
    host.stop()
    assert (reply.result(), last_record(cluster.b)[0]) == ({}, "handed_back")

    host.start()
    reply = hook.later(wait=3)
    waiting_card(cluster.b)
    host.server.kill()
    assert isinstance(reply.exception(), httpx.TransportError)
    until(lambda: not cluster.b.list_approvals(), 20)
    assert last_record(cluster.b)[0] == "expired"
