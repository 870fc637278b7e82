"""How a follower hears of an answer that starts in another process."""

import asyncio
from contextlib import aclosing
from uuid import uuid4

from models_app.core import background, events
from models_app.core.events import Event
from models_app.turns import live_answer
from models_app.turns.follow import Thread, follow


def test_it_reads_the_messages_only_once_the_mirror_has_arrived(site, user, monkeypatch):
    conversation = uuid4()
    elsewhere = live_answer.LiveAnswer(events.conversation(conversation), live_answer.Snapshot(1, [], None, []))
    monkeypatch.setattr(live_answer, "mirrors", {})

    def other_process(topic, event, data):
        if event == Event.WATCH:
            asyncio.get_running_loop().call_soon(elsewhere.show_to, data)

    async def second_update():
        async with aclosing(follow(user.pk, conversation)) as updates, asyncio.timeout(30):
            await anext(updates)
            monkeypatch.setattr(events, "forward", other_process)
            events.deliver(elsewhere.topic, Event.TURN_STARTED)
            return await anext(updates)

    assert background.wait(second_update()) == Thread(elsewhere.snapshot)
