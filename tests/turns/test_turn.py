import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from capsite.client import CapsiteError
from models_app.core import background, encryption
from models_app.models import Conversation, Message
from models_app.providers import discovery, transport
from models_app.turns import start
from tests.fakes.provider import DONE, RESET, Response, answer, delta, error, event, json_response
from tests.helpers import free_port, until

BROKEN = event({"error": {"message": "worker pool exhausted", "code": 503}})


def said(seen):
    return [(each["role"], each["content"]) for each in seen.body["messages"] if each["role"] != "system"]


def test_a_conversation_sends_its_history(sdk, chat, fake):
    sdk.ask(chat, "One")
    reply = sdk.ask(chat, "Two\u2028三")
    assert (reply["status"], reply["text"], reply["error"]) == ("done", "Hello there.", None)
    assert said(fake.posts[1]) == [("user", "One"), ("assistant", "Hello there."), ("user", "Two\u2028三")]
    assert [each["role"] for each in sdk.get_conversation(chat)["messages"]] == ["user", "assistant"] * 2


def test_think_tags_are_reasoning(sdk, chat, fake):
    fake.queue(answer("<th", "ink>Nine threes.</thi", "nk>27, and 27 <", " 30."))
    reply = sdk.ask(chat, "Go")
    assert (reply["reasoning"], reply["text"]) == ("Nine threes.", "27, and 27 < 30.")


@pytest.mark.parametrize(
    ("steps", "code"),
    [([BROKEN, DONE], "provider-error"), ([], "stream-cut"), ([0.05, RESET], "stream-cut")],
    ids=["error inside a 200", "clean close", "reset"],
)
def test_a_failure_after_output_keeps_the_text_and_is_not_retried(sdk, chat, fake, steps, code):
    fake.queue(Response([delta(content="First, "), *steps]))
    reply = sdk.ask(chat, "Go")
    assert (reply["status"], reply["text"], reply["error"]["code"]) == ("failed", "First, ", code)
    assert len(fake.posts) == 1


def test_a_transient_error_is_retried_twice_with_the_same_request_and_counts_once(sdk, chat, fake):
    fake.queue(*[Response([BROKEN, DONE])] * 3)
    assert "worker pool exhausted" in sdk.ask(chat, "Go")["error"]["message"]
    assert [seen.body for seen in fake.posts] == [fake.posts[0].body] * 3
    assert sdk.get_models(chat)["groups"][0]["models"][0]["consecutiveFailures"] == 1


def test_retry_after_is_honoured(sdk, chat, fake):
    times = []

    def respond(seen):
        times.append(time.monotonic())
        return answer("Now.") if times[1:] else error(429, "Slow down", "rate_limit_exceeded", Retry_After="1")

    fake.respond = respond
    assert sdk.ask(chat, "Go")["text"] == "Now."
    assert times[1] - times[0] >= 0.99


@pytest.mark.parametrize(
    ("response", "code", "advice"),
    [
        (error(429, "Balance used up", "insufficient_quota"), "provider-billing", "billing problem"),
        (error(429, "Slow down", Retry_After="3600"), "rate-limited", "about 1\xa0hour"),
        (error(401, "Bad key"), "provider-auth", "replace it"),
        (error(400, "maximum context length is 8"), "context-overflow", "too long"),
        (json_response({"hello": "world"}), "bad-reply", "expected format"),
    ],
)
def test_other_errors_show_at_once_with_the_next_step(sdk, chat, fake, response, code, advice):
    fake.queue(response)
    problem = sdk.ask(chat, "Go")["error"]
    assert (problem["code"], len(fake.posts)) == (code, 1)
    assert advice in problem["message"]


def test_a_dead_host_and_a_silent_one(sdk, chat, lab, fake):
    fake.queue(*[Response([threading.Event()])] * 3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(transport, "SILENCE_SECONDS", 0.1)
        assert sdk.ask(chat, "Go")["error"]["code"] == "provider-timeout"
    lab.base_url = f"http://127.0.0.1:{free_port()}/v1"
    lab.save()
    assert sdk.ask(chat, "Go")["error"]["code"] == "provider-unreachable"


def test_a_pooled_connection_that_was_closed_is_reopened_and_is_no_retry(sdk, chat, fake, lab):
    # A model list is read to its end, so its connection is sure to be pooled. A stream is left at its last event.
    background.wait(discovery.refresh([lab]))
    fake.queue(Response([RESET]), error(500), error(500))
    assert sdk.ask(chat, "Two")["status"] == "done"


@pytest.mark.parametrize("in_stream", [False, True])
def test_a_key_that_the_provider_echoes_is_hidden(sdk, chat, lab, fake, caplog, in_stream):
    lab.sealed_key = encryption.seal("sk-test-0000")
    lab.save()
    words = "Incorrect key sk-test-0000"
    fake.queue(Response([event({"error": {"message": words, "code": 401}})]) if in_stream else error(401, words))
    assert "Incorrect key ***" in sdk.ask(chat, "Go")["error"]["message"]
    assert fake.posts[0].headers["authorization"] == "Bearer sk-test-0000"
    assert "sk-test" not in f"{list(Message.objects.values())}{caplog.text}"


def test_retry_is_a_sibling_and_the_failed_text_is_not_sent(sdk, chat, fake):
    fake.queue(Response([delta(content="Half")]))
    failed = sdk.ask(chat, "Go")
    sdk.retry(chat)
    retried = sdk.wait(chat)
    assert said(fake.posts[1]) == [("user", "Go")]
    assert Message.objects.get(pk=retried["id"]).parent_id == Message.objects.get(pk=failed["id"]).parent_id
    with pytest.raises(CapsiteError, match="nothing-to-retry"):
        sdk.retry(chat)


def test_text_is_saved_while_it_streams_and_stop_hangs_up(sdk, chat, fake):
    fake.queue(answer(*["word ", 0.02] * 1000))
    sdk.prompt(chat, "Go")
    until(lambda: sdk.get_conversation(chat)["messages"][1]["text"])
    sdk.stop(chat)
    reply = sdk.get_conversation(chat)["messages"][1]
    assert (reply["status"], reply["text"][:10]) == ("stopped", "word word ")
    until(lambda: fake.posts[0].hung_up)
    assert "consecutiveFailures" not in sdk.get_models(chat)["groups"][0]["models"][0]
    assert sdk.ask(chat, "Again")["status"] == "done"


def test_a_double_submit_makes_one_turn(sdk, chat, fake):
    fake.queue(answer(threading.Event()))

    def submit(_):
        try:
            return sdk.prompt(chat, "Go") and "accepted"
        except CapsiteError as refusal:
            return refusal.code

    assert sorted(ThreadPoolExecutor(8).map(submit, range(8))) == ["accepted"] + ["turn-running"] * 7
    assert Message.objects.count() == 2


def test_a_follower_who_joins_midway_gets_no_gap_and_no_repeat(sdk, chat, fake):
    words = [f"{number} " for number in range(100)]
    fake.queue(answer(*[step for word in words for step in (word, 0.004)], end := threading.Event()))
    sdk.prompt(chat, "Go")
    time.sleep(0.2)
    text = ""
    for name, data in sdk.events(chat):
        text = {"message": "", "delta": text}[name] + data["text"] if name != "changed" else text
        if text.endswith("99 "):
            break
    end.set()
    assert text == "".join(words)


def test_deleting_a_conversation_ends_its_turn(sdk, chat, fake):
    fake.queue(answer(*["word ", 0.02] * 1000))
    sdk.prompt(chat, "Go")
    until(lambda: fake.posts)
    sdk.delete_conversation(chat)
    until(lambda: fake.posts[0].hung_up)
    assert (Conversation.objects.count(), Message.objects.count()) == (0, 0)


def test_an_answer_at_the_output_limit_says_so(sdk, chat, fake, pages):
    fake.queue(answer("And then", finish="length"))
    assert sdk.ask(chat, "Go")["truncated"] is True
    assert "cut short" in pages.get(f"/c/{chat}").text


@pytest.mark.parametrize(
    ("text", "status", "code"),
    [
        (" \n", 400, "empty-prompt"),
        ("x" * (start.MAX_PROMPT + 1), 413, "prompt-too-long"),
        ("x" * 9**7, 413, "too-large"),
    ],
    ids=["empty", "long", "huge"],
)
def test_a_bad_prompt_opens_no_turn(sdk, chat, text, status, code):
    with pytest.raises(CapsiteError) as refusal:
        sdk.prompt(chat, text)
    assert (refusal.value.status, refusal.value.code, Message.objects.count()) == (status, code, 0)


def test_the_stream_of_a_deleted_conversation_ends(sdk, chat, fake):
    fake.queue(answer("So", threading.Event()))
    sdk.prompt(chat, "Go")
    stream = sdk.events(chat)
    assert next(stream)[1]["status"] == "running"
    sdk.delete_conversation(chat)
    assert all(data["status"] == "running" for name, data in stream if name == "message")
