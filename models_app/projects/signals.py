"""The signal receiver for new projects, shares and owners. `apps.py` connects it."""

from functools import partial

from django.db import transaction

from models_app.core import events
from models_app.core.events import Event


def forget_who_has_projects(update_fields: frozenset[str] | None = None, **signal: object) -> None:
    """Empty the cache behind `chats.has_projects` in every process."""
    if signal.get("created") or signal.get("action") == "post_add" or "user" in (update_fields or ()):
        transaction.on_commit(partial(events.publish, events.SETTINGS, Event.SETTINGS_CHANGED))
