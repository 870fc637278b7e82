"""Django's own sessions and sign-in, but for the two queries with which every request begins."""

from typing import Any

from django.contrib.auth import backends
from django.contrib.sessions.backends import db
from django.utils import timezone

from . import quick
from .user import User


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        for data, expires in quick.values(self.model, "session_data", "expire_date", pk=self.session_key):
            if expires > timezone.now():
                return self.decode(data)
        return super().load()


class Backend(backends.ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return quick.row(User, pk=user_id, is_active=True)
