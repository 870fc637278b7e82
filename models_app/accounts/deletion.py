"""Deleting what a user has stored, and clearing away what has expired."""

import asyncio
import time

from axes.models import AccessAttempt
from django.apps import apps
from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session
from django.db.models import CASCADE, Model, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from models_app.approvals import answers
from models_app.core import background, events
from models_app.core.events import Event
from models_app.core.refusal import Refusal
from models_app.gateway import reasoning
from models_app.models import Card, Conversation, Identity, Import, Message, Note, User
from models_app.projects.store import end_shares
from models_app.status import health
from models_app.storage import deleting
from models_app.tools import sessions
from models_app.usage import ledger

SWEEP_EVERY_SECONDS = 10
EXPIRE_EVERY_SECONDS = 5 * 60
REST_PER_SECOND_OF_WORK = 10


def delete_user_data(user: User, *, account: bool) -> None:
    """Delete every row that belongs to the user, and with `account`, the user too. If it breaks off, run it again."""
    user_id = user.pk
    other_admins = User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user_id)
    if account and user.is_superuser and not other_admins.exists():
        raise Refusal("last-admin", _("You are the only admin. Make someone else an admin first."), 409)
    Import.objects.filter(user=user).delete()  # This comes first, because it stops a running import.
    for project in user.projects.all():
        end_shares(project)
    running = Message.objects.filter(conversation__user=user, status=Message.Status.RUNNING)
    for conversation_id in running.values_list("conversation", flat=True):
        events.publish(events.conversation(conversation_id), Event.STOP)
    for card in user.cards.filter(state=Card.State.WAITING, run__conversation=None).select_related("run"):
        answers.close(card, Card.State.HANDED_BACK)  # Otherwise its agent would go on waiting.
    # The schema gives the tables, so that none can be forgotten. Chats and notes go first, with all that they hold.
    tables = apps.get_app_config("models_app").get_models()
    # A single sign-on link is the way into the account, like a password, so it goes only with the account.
    user_models = [model for model in tables if _belongs_to_a_user(model) and model is not Identity]
    for model in sorted(user_models, key=lambda model: model not in (Conversation, Note)):
        deleting.delete(model._default_manager.filter(user=user_id))
    with deleting.deleting():
        if account:
            _delete_mentions(user)
            user.delete()
        else:
            User.objects.filter(pk=user_id).update(default_route=None, last_toolboxes=[], instructions="")
    sessions.review(user_id)
    deleting.sweep()
    deleting.rewrite_soon()
    for name in (Event.CONVERSATIONS, Event.HEALTH, Event.THREAD, Event.NOTES, Event.CARDS, Event.RUNS):
        events.publish(events.user(user_id), name)


def _belongs_to_a_user(model: type[Model]) -> bool:
    """Return whether a table's rows go with their user. The ledger's rows stay, and lose the user with the account."""
    return any(
        field.name == "user" and field.remote_field and field.remote_field.on_delete is CASCADE
        for field in model._meta.fields
    )


def _delete_mentions(user: User) -> None:
    """Delete the rows that name the user but do not belong to them: failed sign-ins, and the admin's history."""
    names_user = Q(username__iexact=user.username)
    if user.email:
        names_user |= Q(username__iexact=user.email)
    AccessAttempt.objects.filter(names_user).delete()
    about_users = LogEntry.objects.filter(content_type__app_label="models_app", content_type__model="user")
    about_users.filter(object_id=str(user.pk)).delete()


def delete_expired() -> None:
    """Delete the sessions that have ended, the failed sign-ins that count towards no lock, and old records."""
    now = timezone.now()
    deleting.delete(Session.objects.filter(expire_date__lt=now))
    deleting.delete(AccessAttempt.objects.filter(attempt_time__lt=now - settings.AXES_COOLOFF_TIME))
    ledger.delete_expired()
    health.delete_expired()
    reasoning.delete_expired()


async def keep_swept() -> None:
    """Delete expired rows and clean up after deletions, for as long as the server runs.

    A large keyword index takes long to clean, so the pause between rounds grows with the time that a round took.
    """
    expiry_due = time.monotonic()
    while True:
        began = time.monotonic()
        if began >= expiry_due:
            await background.in_thread(delete_expired)
            expiry_due = began + EXPIRE_EVERY_SECONDS
        while await background.in_thread(deleting.sweep):
            pass
        await asyncio.sleep(max(SWEEP_EVERY_SECONDS, (time.monotonic() - began) * REST_PER_SECOND_OF_WORK))
