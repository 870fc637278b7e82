"""Deleting what a user has stored."""

import time
from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from models_app import events
from models_app.gate import answers
from models_app.models import Card, Conversation, Import, Message, Note, User
from models_app.refusal import Refusal

# What a user may have much of goes this many at a time, as SQLite lets nobody else write meanwhile.
BATCHES = {Card: 2000, Conversation: 100, Note: 100}
PAUSE_SECONDS = 0.02


def _thin_out(rows: QuerySet[Any], size: int) -> None:
    while len(ids := list(rows.values_list("pk", flat=True)[:size])) == size:
        rows.model._default_manager.filter(pk__in=ids).only("pk").delete()
        time.sleep(PAUSE_SECONDS)


def erase(user: User, *, account: bool) -> None:
    """Deletes every row that belongs to the user, and with `account`, the user too. If it breaks off, run it again."""
    user_id = user.pk
    if account and user.is_superuser and not User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user_id):
        raise Refusal("last-admin", _("You are the only admin. Make someone else an admin first."), 409)
    Import.objects.filter(user=user).delete()  # first, as this stops an import
    running = Message.objects.filter(conversation__user=user, status=Message.Status.RUNNING)
    for conversation_id in running.values_list("conversation", flat=True):
        events.publish(events.conversation(conversation_id), "stop")
    for card in user.cards.filter(state=Card.State.WAITING, run__conversation=None).select_related("run"):
        answers.close(card, Card.State.HANDED_BACK)  # or its agent would go on waiting
    for kind, size in BATCHES.items():
        _thin_out(kind._default_manager.filter(user=user_id), size)
    with transaction.atomic():
        if account:
            user.delete()
        else:
            # Found from the schema, so that no table can be forgotten. What admins have granted or logged stays.
            for model in apps.get_app_config("models_app").get_models():
                if any(field.name == "user" for field in model._meta.fields):
                    model._default_manager.filter(user=user).delete()
            User.objects.filter(pk=user_id).update(default_route=None, instructions="")
    for name in ("conversations", "health", "thread", "notes", "cards", "runs"):
        events.publish(events.user(user_id), name)
