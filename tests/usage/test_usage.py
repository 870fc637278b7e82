import csv
import io
import threading
from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from capsite.client import CapsiteError
from models_app.core import background
from models_app.models import Call, DailyUsage, Message, Model, Route, User
from models_app.providers import calls
from models_app.providers.targets import target_of
from models_app.usage import ledger
from models_app.usage.api import UsageOut
from models_app.usage.formatting import cost_label, money, stats_line
from models_app.wire.types import Usage
from tests.fakes.provider import answer, error, event, tool_calls
from tests.fakes.tools import supply, tool
from tests.helpers import until

PRICES = {"input": 2, "output": 10, "cache_read": 0.2}


def counted(response, given, written, cached=0):
    usage = {"prompt_tokens": given, "completion_tokens": written, "prompt_tokens_details": {"cached_tokens": cached}}
    response.steps.insert(-1, event({"choices": [], "usage": usage}))
    return response


def set_prices(prices):
    Model.objects.filter(model_id="alpha").update(overrides={"prices": {"value": prices, "date": "2026-05-04"}})


def line(reply):
    return stats_line(Message.objects.get(pk=reply)).replace("\xa0", " ")


@pytest.mark.parametrize(
    ("usage", "prices", "shown"),
    [
        (Usage(1_000_000, 100_000, 500_000), PRICES, "$2.10"),
        (Usage(1000, 10), PRICES, "$0.0021"),
        (Usage(1000, 10), {"input": 0, "output": 0}, "$0.00"),
        (Usage(1000, 10), None, "Unknown"),
        (None, PRICES, "Unknown"),
        (Usage(0, 100_000), PRICES, "≥ $1.00"),
        (Usage(1_000_000, 0, 500_000), {"input": 2, "output": 10}, "≥ $1.00"),
        (Usage(1_000_000, 0, 0, 500_000), PRICES, "≥ $2.00"),
    ],
)
def test_a_cost_is_exact_a_lower_bound_or_unknown(usage, prices, shown):
    used = ledger.tally(usage, prices)
    assert money(used.cost, used.unpriced) == shown


def test_an_answer_sums_its_rounds_at_the_prices_of_the_moment(sdk, chat, fake, monkeypatch):
    async def look(*arguments):
        return "Found"

    set_prices(PRICES)
    supply(monkeypatch, chat, tool("look", look, free=True))
    fake.queue(counted(tool_calls(("look", {})), 1000, 20), counted(answer("Done"), 1500, 80, 1000))
    reply = sdk.ask(chat, "Look")["id"]
    set_prices({"input": 99, "output": 99})
    stats = sdk.get_message(chat, reply)["stats"]
    assert (stats["context"], stats["requests"], stats["cost"]) == (1580, 2, pytest.approx(0.0042))
    assert line(reply).endswith("tokens/s · 2,500 in · 100 out · 1,000 cached · $0.0042")

    sdk.delete_conversation(chat)
    [row] = sdk.get_usage()["rows"]
    assert (row["model"], row["calls"], row["inputTokens"], row["cost"]) == ("lab/alpha", 2, 2500, stats["cost"])


def test_no_number_is_made_up(sdk, chat, fake, pages):
    set_prices(PRICES)
    fake.queue(answer(0.05, "No count"), counted(answer("Zeros"), 0, 0), error(401))
    for _ in range(2):
        reply = sdk.ask(chat, "Hi")["id"]
        assert line(reply).startswith("First token")
        assert "·" not in line(reply)
        assert cost_label(Message.objects.get(pk=reply)) == "Cost unknown"
        assert "context" not in sdk.get_message(chat, reply)["stats"]
    assert Message.objects.filter(role="assistant").earliest("pk").stats["first"] >= 0.05
    refused = sdk.ask(chat, "Hi")["id"]
    assert (line(refused), cost_label(Message.objects.get(pk=refused))) == ("", "Inspect")
    assert "$" not in pages.get("/settings/usage").text

    fake.queue(answer("So far", threading.Event()), counted(answer("Yes"), 1000, 10))
    stopped = sdk.prompt(chat, "Hi")
    until(lambda: sdk.get_message(chat, stopped)["text"])
    sdk.stop(chat)
    sdk.ask(chat, "Hi")
    total = sdk.get_usage()["total"]
    assert (total["calls"], total["uncountedCalls"], total["unpricedCalls"]) == (4, 3, 3)
    assert (total["cost"], total["costAtLeast"]) == (None, pytest.approx(0.0021))
    assert "≥ $0.0021" in pages.get("/settings/usage").text


def test_an_unwatched_call_counts_too(sdk, user, lab, fake):
    fake.queue(counted(answer("A title"), 30, 4))
    assert background.wait(calls.complete(target_of(Route("lab", "beta"), user_id=user.pk), "Hi")) == "A title"
    assert [(row["model"], row["outputTokens"]) for row in sdk.get_usage()["rows"]] == [("lab/beta", 4)]


def test_only_an_admin_sees_others_and_the_export_holds_no_formula(sdk, user, pages, admin_pages):
    other = User.objects.create_user("@小明")
    ledger.write([Call(user=other, model="=1+1/<b>", calls=1, unpriced=1, input=10, output=5)])
    ledger.write([Call(user=user, model="lab/alpha", calls=1, uncounted=1, unpriced=1)])
    for path in ("/settings/usage", "/settings/usage.csv"):
        assert "1+1" not in pages.get(path).text
        assert pages.get(path, {"who": "everyone"}).status_code == 403
    with pytest.raises(CapsiteError, match="forbidden"):
        sdk.get_usage(everyone=True)
    page = admin_pages.get("/settings/usage?who=everyone").text
    assert "@小明" in page
    assert "=1+1/&lt;b&gt;" in page

    file = admin_pages.get("/settings/usage.csv?who=everyone", headers={"Accept-Language": "zh-CN"}).text
    head, *rows = csv.reader(io.StringIO(file.removeprefix("\ufeff")))
    assert (file[0], head[1]) == ("\ufeff", "用户")
    assert sorted(row[1:] for row in rows) == [
        ["'@小明", "'=1+1/<b>", "1", "10", "5", "0", "未知", "0", "1"],
        ["ada", "lab/alpha", "1", "未知", "未知", "未知", "未知", "1", "1"],
    ]


def test_deleted_accounts_share_a_row_and_the_report_has_its_documented_shape(user, admin_pages):
    day = date(2026, 3, 2)
    DailyUsage.objects.bulk_create(
        DailyUsage(user=owner, day=day, model=model, calls=1, input=tokens, cost=0.25)
        for owner, model, tokens in [(None, "lab/a", 1), (None, "lab/b", 2), (user, "lab/a", 4), (None, "lab/a", 8)]
    )
    report = admin_pages.get(f"/api/usage?everyone=true&start={day}&end={day}").json()
    assert UsageOut.model_validate(report).model_dump(mode="json") == report
    assert len(report["rows"]) == 3
    assert {(row["user"], row["model"]): (row["calls"], row["inputTokens"]) for row in report["rows"]} == {
        (None, "lab/a"): (2, 9),
        (None, "lab/b"): (1, 2),
        ("ada", "lab/a"): (1, 4),
    }
    assert (report["total"]["inputTokens"], report["total"]["cost"]) == (15, 1)


def test_a_range_includes_both_ends_and_takes_no_more_queries(sdk, user, pages):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert pages.get("/settings/usage?start=2026-03-01&end=2026-03-31").status_code == 200
        return len(made)

    queries()  # The first request also reads the user's rules, which are then cached.
    few = queries()
    DailyUsage.objects.bulk_create(
        DailyUsage(user=user, day=date(2026, 3, day), model=f"lab/{model}", calls=1, input=day)
        for day in range(1, 32)
        for model in range(8)
    )
    assert queries() == few
    assert sdk.get_usage(date(2026, 3, 2), "2026-03-04")["total"]["inputTokens"] == 8 * (2 + 3 + 4)
    for query in ("start=soon", "start=2026-03-02&end=2026-03-01", "start=2020-01-01&end=2026-01-01"):
        assert pages.get(f"/settings/usage?{query}").status_code == 400
    assert pages.get("/settings/usage?end=0001-01-02").status_code == 200


@pytest.mark.parametrize("path", ["/settings/usage", "/settings/usage.csv"])
def test_a_refused_range_stays_in_the_form(admin_pages, path):
    page = admin_pages.get(path, {"start": "2026-03-02", "end": "2026-03-01", "who": "everyone"}).text
    assert "Choose other dates." in page
    for kept in ('name="start" value="2026-03-02"', 'name="end" value="2026-03-01"', 'value="everyone" selected'):
        assert kept in page
