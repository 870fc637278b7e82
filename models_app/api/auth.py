from django.http import HttpRequest
from ninja.security import HttpBearer, SessionAuth

from models_app.models import Token


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        if found := Token.find(token.strip()):
            request.user = found.user
        return found


class Cookie(SessionAuth):
    def __call__(self, request: HttpRequest) -> object:
        # The CSRF check comes after, so that a caller with a bad token is told that, and not about CSRF.
        return super().__call__(request) if request.user.is_authenticated else None
