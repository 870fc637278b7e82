"""Make a secret once for each filled-in form, and show it once.

The form's POST makes the secret and redirects, so a reload repeats only the GET. In between, the secret waits,
encrypted, in a session row of its own, which every process can read. The row stays after it is emptied, so that a
double click, or a form sent again after Back, makes no second secret.
"""

import json
from collections.abc import Callable
from datetime import timedelta

from django.contrib import messages
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from models_app.core import encryption

LIFETIME = timedelta(days=1)


def make_and_redirect(request: HttpRequest, make: Callable[[], dict[str, str]]) -> HttpResponse:
    """Call `make` unless this very form was sent before, and redirect to the page that shows its result."""
    # Each rendering has its own CSRF token, which csrf.js sends as `form_id`, so only a repeat has the same fields.
    ticket = _hash(request, request.POST.urlencode())
    with transaction.atomic():
        row, is_new = Session.objects.get_or_create(
            pk=_hash(request, ticket), defaults={"expire_date": timezone.now() + LIFETIME}
        )
        if is_new:
            row.session_data = SessionStore().encode({"sealed": encryption.seal(json.dumps(make()))})
            row.save()
    return redirect(f"{request.path}?made={ticket}")


def take(request: HttpRequest) -> dict[str, str]:
    """Return what `make` returned on the first visit after the redirect, and an empty dict on any other."""
    if request.method != "GET" or "made" not in request.GET:
        return {}
    rows = Session.objects.filter(pk=_hash(request, request.GET["made"]), expire_date__gt=timezone.now())
    row = rows.first()
    sealed = row.get_decoded().get("sealed") if row else None
    if row and sealed and rows.filter(session_data=row.session_data).update(session_data=SessionStore().encode({})):
        return dict(json.loads(encryption.unseal(sealed)))
    messages.info(request, _("A token or link is shown only once. If you did not copy it, remove it and make another."))
    return {}


def _hash(request: HttpRequest, text: str) -> str:
    """Return a hash that differs for each user and page, and fits a session's key."""
    return salted_hmac("shown once", f"{request.user.pk} {request.path} {text}", algorithm="sha256").hexdigest()[:40]
