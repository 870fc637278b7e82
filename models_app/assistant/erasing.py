"""Deleting what a user has stored."""

from django.apps import apps
from django.db import transaction
from django.utils.translation import gettext as _

from models_app import events
from models_app.models import Message, User
from models_app.refusal import Refusal


def erase(user: User, *, account: bool) -> None:
    """Deletes every row that belongs to the user, and with `account`, the user too."""
    user_id = user.pk
    if account and user.is_superuser and not User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user_id):
        raise Refusal("last-admin", _("You are the only admin. Make someone else an admin first."), 409)
    running = Message.objects.filter(conversation__user=user, status=Message.Status.RUNNING)
    for conversation_id in running.values_list("conversation", flat=True):
        events.publish(events.conversation(conversation_id), "stop")
    with transaction.atomic():
        if account:
            user.delete()
        else:
            # Found from the schema, so that no table can be forgotten. What admins have granted or logged stays.
            for model in apps.get_app_config("models_app").get_models():
                if any(field.name == "user" for field in model._meta.fields):
                    model._default_manager.filter(user=user).delete()
            User.objects.filter(pk=user_id).update(default_route=None, instructions="")
    for name in ("conversations", "health", "thread"):
        events.publish(events.user(user_id), name)
