import threading
import time

from models_app.assistant.rounds import Rounds
from tests.fakes.provider import answer
from tests.helpers import until


def test_stop_returns_only_once_the_answer_is_saved(sdk, chat, fake, monkeypatch):
    save = Rounds.save
    monkeypatch.setattr(Rounds, "save", lambda rounds: time.sleep(0.5) or save(rounds))
    fake.queue(answer("So far", threading.Event()))
    sdk.prompt(chat, "Go")
    until(lambda: fake.posts)
    sdk.stop(chat)
    assert sdk.get_conversation(chat)["messages"][-1]["status"] == "stopped"
