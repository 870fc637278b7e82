"""Every call to a model leaves one row in the ledger, and the totals agree with the rows."""

import random
import threading
from collections import Counter
from datetime import date, timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db import OperationalError
from django.utils import timezone

from models_app.accounts import deletion
from models_app.core import background
from models_app.models import Call, DailyUsage, MonthlyUsage, Route, SiteUsage, User
from models_app.providers import embed_rerank
from models_app.providers.targets import Target
from models_app.usage import ledger
from models_app.usage.reports import Period
from models_app.wire.errors import ModelError
from models_app.wire.types import Endpoint, Facts
from tests.fakes.provider import answer, error
from tests.helpers import until


def rows(*columns):
    ledger.flush()
    return list(Call.objects.order_by("pk").values_list(*columns))


def a_call(user_id, days_ago=0):
    at = timezone.now() - timedelta(days_ago)
    return Call(user_id=user_id, at=at, model="lab/alpha", outcome="ok", calls=1, input=10, cost=0.5)


def test_answers_retries_failures_stops_and_titles_each_get_a_row(sdk, user, chat, fake):
    sdk.set_default_models(utility="lab/beta")
    fake.queue(error(503), answer("Hello"), answer("A title"), error(401), answer("So far", threading.Event()))
    sdk.ask(chat, "Hi")
    until(lambda: Call.objects.count() == 3)  # No reader is needed for the rows to be written.
    sdk.ask(chat, "Again")
    stopped = sdk.prompt(chat, "More")
    until(lambda: sdk.get_message(chat, stopped)["text"])
    sdk.stop(chat)
    until(lambda: len(rows("pk")) == 5)
    assert rows("purpose", "model", "outcome", "calls") == [
        ("answer", "lab/alpha", "provider-error", 0),
        ("answer", "lab/alpha", "ok", 1),
        ("title", "lab/beta", "ok", 1),
        ("answer", "lab/alpha", "provider-auth", 0),
        ("answer", "lab/alpha", "stopped", 1),
    ]
    assert set(rows("user")) == {(user.pk,)}
    assert [seconds is not None for (seconds,) in rows("first_token_seconds")] == [False, True, True, False, True]
    assert sdk.get_usage()["total"]["calls"] == 3


def test_an_embedding_is_counted_and_a_malformed_one_is_a_failure(site, stubs):
    endpoint = Endpoint("chat", "http://lab.invalid/v1")
    target = Target(Route("lab", "small"), endpoint, Facts(prices={"input": 2}), Facts(), None, purpose="embedding")
    url = f"{endpoint.base_url}/embeddings"
    stubs.post(url, json={"data": [{"embedding": [1.0]}], "usage": {"prompt_tokens": 500}})
    stubs.post(url, json={"data": []})
    background.wait(embed_rerank.embed(target, ["a"], seconds=5))
    with pytest.raises(ModelError):
        background.wait(embed_rerank.embed(target, ["a"], seconds=5))
    assert rows("purpose", "outcome", "input", "cost", "unpriced") == [
        ("embedding", "ok", 500, 0.001, 0),
        ("embedding", "bad-reply", 0, 0, 1),
    ]


def test_usage_outlives_deleted_data_and_loses_its_name_with_the_account(user, admin_pages):
    user_id = user.pk
    ledger.write([a_call(user_id)])
    deletion.delete_user_data(user, account=False)
    assert [table.objects.get().user_id for table in (Call, DailyUsage, MonthlyUsage)] == [user_id] * 3
    deletion.delete_user_data(user, account=True)
    ledger.write([a_call(user_id)])  # This call was still running.
    assert rows("user") == [(None,), (None,)]
    page = admin_pages.get("/settings/usage?who=everyone").text
    assert "(probes and deleted accounts)" in page
    assert "$1.00" in page
    assert '"","lab/alpha",2,20' in admin_pages.get("/settings/usage.csv?who=everyone").text


@pytest.mark.parametrize("committed", [False, True])
def test_a_write_that_fails_is_repeated_and_counts_once(user, monkeypatch, committed):
    write = ledger.write

    def fail_once(calls):
        monkeypatch.setattr(ledger, "write", write)
        if committed:
            write(calls)
        raise OperationalError

    monkeypatch.setattr(ledger, "write", fail_once)
    ledger.record(a_call(user.pk))
    ledger.flush()
    ledger.record(a_call(user.pk))
    assert len(rows("pk")) == SiteUsage.objects.get().calls == 2


def test_a_backlog_is_written_whole_in_short_transactions(user, monkeypatch):
    write, sizes = ledger.write, []
    monkeypatch.setattr(ledger, "MAX_BATCH", 2)
    monkeypatch.setattr(ledger, "write", lambda calls: (sizes.append(len(calls)), write(calls)))
    for _ in range(5):
        ledger.record(a_call(user.pk))
    assert len(rows("pk")) == SiteUsage.objects.get().calls == 5
    assert max(sizes) == 2


def test_totals_by_user_agree_with_the_calls_for_any_range(user):
    chance = random.Random(1)
    user_ids = [user.pk, User.objects.create_user("grace").pk, None]
    calls = [a_call(chance.choice(user_ids), chance.randrange(100)) for _ in range(400)]
    ledger.write(calls)
    for _ in range(100):
        start = timezone.now().date() - timedelta(chance.randrange(100))
        period = Period(start, start + timedelta(chance.randrange(70)), None)
        expected = Counter(call.user_id for call in calls if period.start <= call.at.date() <= period.end)
        assert {user_id: used.calls for user_id, used in period.by_user().items()} == expected
        assert sum(used.calls for used in period.by("model").values()) == expected.total()


def test_calls_expire_long_before_their_totals(user):
    ledger.write([a_call(user.pk, days_ago) for days_ago in (29, 100, 6 * 366)])
    deletion.delete_expired()
    assert [table.objects.count() for table in (Call, DailyUsage, MonthlyUsage, SiteUsage)] == [1, 2, 2, 2]


def test_the_migration_sums_stored_daily_usage(user):
    days = [date(2026, 2, 28), date(2026, 3, 1), date(2026, 3, 2)]
    DailyUsage.objects.bulk_create(
        DailyUsage(user=user, day=day, model=model, calls=2, cost=0.5) for day in days for model in ("lab/a", "lab/b")
    )
    import_module("models_app.migrations.0006_ledger").sum_daily_usage(apps, None)
    months = MonthlyUsage.objects.order_by("month").values_list("user", "month", "calls", "cost")
    assert list(months) == [(user.pk, date(2026, 2, 1), 4, 1), (user.pk, date(2026, 3, 1), 8, 2)]
    site, own = Period(days[0], days[-1], None), Period(days[0], days[-1], user)
    assert (site.by("day"), site.by("model")) == (own.by("day"), own.by("model"))
    assert sorted(site.tokens()) == sorted(own.tokens())
