"""Django's sessions and their users, read with prepared queries, because every request reads both."""

from datetime import datetime
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from models_app.core.prepared import prepared
from models_app.models import User


@prepared
def _unexpired(session_key: str | None, now: datetime) -> QuerySet[Session, tuple[str]]:
    return Session.objects.filter(pk=session_key, expire_date__gt=now).values_list("session_data")


class SessionStore(db.SessionStore):
    """The data is signed with the name of this class, so it must keep Django's."""

    def load(self) -> dict[str, Any]:
        """Return the session's data. Django itself deals with a session that is gone."""
        if rows := _unexpired(self.session_key, timezone.now()):
            return self.decode(rows[0][0])
        return super().load()


@prepared
def _active_user(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id, is_active=True)


class Backend(ModelBackend):
    """Django's own authentication backend. Sessions hold the name of this class, so renaming it signs everyone out."""

    def get_user(self, user_id: int) -> User | None:
        return next(iter(_active_user(user_id)), None)
