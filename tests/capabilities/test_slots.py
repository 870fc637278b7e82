import threading

import pytest

from capsite.client import CapsiteError
from models_app.models import Model, Route
from models_app.providers import config
from tests.fakes.provider import answer, json_response
from tests.helpers import until

BETA = {"providerId": "lab", "modelId": "beta"}


def utility(sdk):
    return sdk.get_model_capabilities()["utility"]


def titles_by(fake, respond):
    fake.respond = lambda seen: respond() if seen.body["model"] == "beta" else answer("Fine.")


def test_without_a_model_the_first_line_is_the_title(sdk, chat, fake):
    sdk.ask(chat, "\n  Plan   a trip \nto Brest")
    assert sdk.get_conversation(chat)["title"] == "Plan a trip"
    assert (utility(sdk), len(fake.posts)) == ({"configured": False, "health": "ok"}, 1)


def test_the_utility_model_writes_the_title_but_never_over_a_persons(sdk, chat, fake):
    sdk.set_default_models(utility="lab/beta")
    release = threading.Event()
    titles_by(fake, lambda: answer(release, '"A trip to Brest."\n'))
    sdk.ask(chat, "Plan a trip")
    sdk.rename_conversation(chat, "Mine")
    sdk.ask(other := sdk.create_conversation(), "Plan a trip")
    release.set()
    until(lambda: sdk.get_conversation(other)["title"] == "A trip to Brest")
    assert sdk.get_conversation(chat)["title"] == "Mine"


def test_a_prompt_of_files_alone_costs_no_call_for_a_title(sdk, chat, fake):
    sdk.set_default_models(utility="lab/beta")
    sdk.ask(chat, "", [sdk.attach(chat, "plan.txt", b"Brest")])
    sdk.ask(other := sdk.create_conversation(), "Hello")
    until(lambda: sdk.get_conversation(other)["title"] == "Hello there")
    assert sdk.get_conversation(chat)["title"] == "plan.txt"
    assert [seen.body["model"] for seen in fake.posts].count("beta") == 1


def test_replies_of_the_wrong_shape_degrade_the_slot_until_it_is_cleared(sdk, chat, fake, clock, stranger):
    for each in (sdk, stranger):
        each.set_default_models(utility="lab/beta")
    titles_by(fake, lambda: json_response({"surprise": True}))
    for _ in range(3):
        sdk.ask(sdk.create_conversation(), "Hello")
    until(lambda: utility(sdk)["health"] == "degraded")
    state = utility(sdk)
    assert (state["consecutiveFailures"], state["degradedUntil"]) == (3, (clock.now + 600) * 1000)
    assert "expected format" in state["lastError"]
    assert utility(stranger) == {"configured": True, "health": "ok"}

    assert sdk.retry_model_capability("utility")["utility"] == {"configured": True, "health": "ok"}
    assert (len(fake.posts), sdk.get_default_models()["defaultModels"]) == (6, {"utility": BETA})


@pytest.mark.parametrize("change", [lambda beta: beta.delete(), lambda beta: beta.update(kind="embedding")])
def test_a_slot_whose_model_is_gone_keeps_it_and_says_so(sdk, lab, pages, change):
    sdk.set_default_models(utility="lab/beta")
    change(Model.objects.filter(model_id="beta"))
    assert sdk.get_default_models()["defaultModels"] == {"utility": BETA}
    assert utility(sdk) == {"configured": False, "health": "ok"}
    assert "lab/beta is no longer available" in pages.get("/default-models").text
    assert 'class="lamp"' in pages.get("/lamp").text


def test_a_cleared_slot_stays_cleared(sdk, lab, stranger):
    config.defaults["utility"] = Route("lab", "beta")
    assert sdk.set_default_models(utility=None)["defaultModels"] == {}
    assert (utility(sdk)["configured"], utility(stranger)["configured"]) == (False, True)


def test_a_bad_change_changes_nothing(sdk, lab):
    for bad, code in [({"nonsense": "lab/beta"}, "unknown-slot"), ({"embedding": "lab/beta"}, "wrong-kind")]:
        with pytest.raises(CapsiteError, match=code):
            sdk.set_default_models(utility="lab/beta", **bad)
    with pytest.raises(CapsiteError) as refusal:
        sdk.retry_model_capability("nonsense")
    assert (refusal.value.status, sdk.get_default_models()["defaultModels"]) == (400, {})


def test_a_garbled_choice_leaves_the_slot_as_it_was(pages, user, lab):
    pages.post("/default-models/utility", {"model": "lab/alpha"})
    for garbled in ["alpha", "lab/\0", "lab/" + "a" * 1000]:
        assert pages.post("/default-models/utility", {"model": garbled}).status_code == 400
    assert pages.get("/api/users/me/default-models").json()["defaultModels"]["utility"]["modelId"] == "alpha"
