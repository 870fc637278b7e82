import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections

from capsite.client import CapsiteError
from models_app.approvals import answers, cards
from models_app.core import background
from models_app.gate.call import Call, Origin
from models_app.models import Card, DenyRule
from tests.helpers import until

KEY = "sk-" + "a1B2" * 8


def refusal(action, *arguments):
    with pytest.raises(CapsiteError) as raised:
        action(*arguments)
    return raised.value.status, raised.value.code


def clear(user, chat, arguments, diff=""):
    place = {"user_id": user.pk, "conversation_id": chat, "message_id": 1, "call_id": "c"}
    return cards.authorize(Call(Origin.MCP, "book", arguments), **place, tool_key="s/s__book", diff=diff)


def test_what_the_card_showed_runs_once(harbour, sdk):
    card = harbour.card(berth="A北", nights=2)
    assert (card["input"], card["rule"], harbour.ran) == ({"berth": "A北", "nights": 2}, "manual", [])
    assert sdk.answer_approval(card["id"], "allow_once")["settledBy"] == "person"
    assert refusal(sdk.answer_approval, card["id"], "allow_always") == (409, "already-closed")
    assert harbour.result() == "Done"
    assert harbour.ran == [("book", card["input"])]
    assert sdk.list_approvals() == sdk.list_allowed_tools() == []


def test_a_denial_gives_the_model_the_reason_and_the_record_masks_it(harbour, sdk, fake):
    card = harbour.card()
    assert refusal(sdk.answer_approval, card["id"], "deny", "x" * 2001) == (400, "reason-too-long")
    assert refusal(sdk.answer_approval, card["id"], "expired") == (400, "bad-request")
    sdk.answer_approval(card["id"], "deny", f" Use {KEY} ")
    harbour.result()
    assert fake.posts[-1].body["messages"][-1]["content"].endswith(f"{cards.DENIED}\nUse {KEY}")
    assert (harbour.ran, Card.objects.get().reason) == ([], "Use [secret]")


def test_always_allow_holds_until_it_is_revoked(harbour, sdk, stranger, pages):
    sdk.answer_approval(harbour.card()["id"], "allow_always")
    assert harbour.result() == harbour.settled(berth="B") == "Done"
    [allowed] = sdk.list_allowed_tools()
    assert (allowed["tool"], Card.objects.count(), stranger.list_allowed_tools()) == ("book", 1, [])
    assert refusal(stranger.revoke_allowed_tool, allowed["id"]) == (404, "not-found")
    assert "<code>book</code>" in pages.get("/settings/allowed-tools").text
    pages.post(f"/settings/allowed-tools/{allowed['id']}/revoke")
    assert harbour.card()["state"] == "waiting"


def test_a_call_for_a_person_is_never_delegated_or_always_allowed(harbour, sdk, judge, pages, chat):
    card = harbour.card("sink")
    assert (card["rule"], card["options"], judge.requests) == ("for-person", ["allow_once", "deny"], [])
    assert refusal(sdk.answer_approval, card["id"], "allow_always") == (400, "not-offered")
    page = pages.get(f"/c/{chat}").text
    assert "allow_once" in page
    assert "allow_always" not in page


def test_the_floor_holds_for_free_and_always_allowed_tools(harbour, sdk):
    sdk.answer_approval(harbour.card()["id"], "allow_always")
    assert harbour.result() == harbour.settled("look") == "Done"
    DenyRule.objects.bulk_create([DenyRule(pattern="LOOK"), DenyRule(pattern="git push")])
    assert harbour.settled("look") == cards.FORBIDDEN
    assert (harbour.record["settledBy"], harbour.record["rule"]) == ("floor", "deny-list")
    assert harbour.card(berth="A\u202e1")["rule"] == "unreadable"
    assert len(harbour.ran) == 2


def test_the_admin_denies_a_tool_by_the_name_that_people_see(admin_pages, pages, user, chat):
    add = "/admin/models_app/denyrule/add/"
    assert "would match nothing" in admin_pages.post(add, {"pattern": "# s__*"}).text
    pages.post(add, {"pattern": "other"})
    admin_pages.post(add, {"pattern": " s__* "})
    assert [rule.pattern for rule in DenyRule.objects.all()] == ["s__*"]
    assert background.wait(clear(user, chat, {})) == cards.FORBIDDEN


@pytest.mark.parametrize("state", ["stopped", "expired", "interrupted"])
def test_a_card_that_closes_unanswered_runs_nothing(harbour, sdk, chat, monkeypatch, state):
    if state == "expired":
        monkeypatch.setattr(cards, "EXPIRY_SECONDS", 0.1)
        assert harbour.settled(token=KEY) == cards.UNANSWERED
    else:
        harbour.card(token=KEY)
        sdk.stop(chat) if state == "stopped" else cards.close_abandoned()
        harbour.result()
    record = harbour.record
    assert (record["state"], record["settledBy"], harbour.ran) == (state, None, [])
    assert refusal(sdk.answer_approval, record["id"], "allow_once") == (409, "already-closed")
    assert KEY not in str(list(Card.objects.values()))


def test_a_stop_at_any_moment_leaves_no_card_waiting(user, chat):
    async def stop_after(seconds):
        task = asyncio.create_task(clear(user, chat, {}))
        await asyncio.sleep(seconds)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        return task.cancelled()

    assert all(background.wait(stop_after(step / 1000)) for step in range(15))
    assert set(Card.objects.values_list("state", flat=True)) == {"stopped"}


def test_deleting_the_conversation_takes_its_cards(harbour, sdk, chat):
    card = harbour.card()
    sdk.delete_conversation(chat)
    assert refusal(sdk.answer_approval, card["id"], "allow_once") == (404, "not-found")
    assert (Card.objects.count(), harbour.ran) == (0, [])


@pytest.mark.parametrize("arguments", [{"n": float("nan")}, {"s": "\ud800"}, json.loads("[" * 300 + "]" * 300)])
def test_a_call_that_cannot_be_shown_is_not_run(user, chat, arguments):
    assert background.wait(clear(user, chat, arguments)) == cards.UNSHOWABLE


def test_nobody_reaches_the_cards_of_another(harbour, stranger, admin_pages, chat):
    card = harbour.card()
    assert stranger.list_approvals() == stranger.get_decision_records(conversation_id=chat)["records"] == []
    assert refusal(stranger.answer_approval, card["id"], "allow_once") == (404, "not-found")
    assert refusal(stranger.answer_approval, 10**30, "allow_once") == (404, "not-found")
    assert refusal(lambda: stranger.get_decision_records(run_id=10**30)) == (400, "bad-request")
    assert refusal(stranger.set_approvals, chat, "manual") == (404, "not-found")
    assert admin_pages.get(f"/approvals/records?run={10**30}").status_code == 400
    assert admin_pages.post(f"/approvals/{card['id']}", {"decision": "allow_once"}).status_code == 404
    for path in (f"/approvals/records/{card['id']}", f"/c/{chat}/access", f"/c/{chat}/stance"):
        assert admin_pages.get(path).status_code == 404


def test_the_person_and_the_gate_answer_at_the_same_instant(harbour, sdk, judge, monkeypatch):
    together, closing = threading.Barrier(2), answers.closing_fields

    def meet(*arguments):
        """Both have read the card as waiting by now."""
        together.wait(10)
        return closing(*arguments)

    def deny(card):
        try:
            return sdk.answer_approval(card["id"], "deny")["state"]
        except CapsiteError as error:
            return error.code

    monkeypatch.setattr(answers, "closing_fields", meet)
    for _ in range(8):
        harbour.ran.clear()
        harbour.call()
        told = deny(until(sdk.list_approvals)[0])
        seen = (harbour.result(), told, harbour.record["settledBy"], len(harbour.ran))
        assert seen in [("Done", "already-closed", "model", 1), (cards.DENIED, "deny", "person", 0)]
        until(lambda: harbour.record["scores"])


def test_of_many_answers_at_once_one_wins(harbour, user):
    card = answers.get_owned(user, harbour.card()["id"])
    together = threading.Barrier(6)

    def close(state):
        together.wait(10)
        won = answers.close(card, state, "person")
        connections.close_all()
        return state if won else None

    with ThreadPoolExecutor(6) as pool:
        [winner] = filter(None, pool.map(close, answers.ANSWERS * 2))
    harbour.result()
    assert (harbour.record["state"], len(harbour.ran)) == (winner, winner != "deny")
    assert user.allowed_tools.count() == (winner == "allow_always")


def test_waiting_makes_no_queries(harbour, sdk, monkeypatch):
    looks, collect = [], cards._reload
    monkeypatch.setattr(cards, "_reload", lambda card: looks.append(card.pk) or collect(card))
    harbour.call(times=5)
    until(lambda: len(looks) == 5)
    sdk.answer_approval(looks[0], "allow_once")
    until(lambda: harbour.ran)
    threading.Event().wait(0.3)
    assert looks[5:] == looks[:1]
