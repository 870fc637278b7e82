"""The first page of Settings: the language, the theme and personal instructions."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from models_app.conversations.instructions import set_instructions
from models_app.core.refusal import Refusal
from models_app.web.edit_conflicts import EditConflict, posted_version, version_of
from models_app.web.requests import SignedInRequest

THEMES = {"": _("System"), "light": _("Light"), "dark": _("Dark")}


def preferences(request: SignedInRequest) -> HttpResponse:
    """Show the preferences, or save the instructions for all of the user's conversations."""
    text = request.POST.get("instructions", request.user.instructions)
    problem = ""
    conflict = None
    if request.method == "POST":
        try:
            set_instructions(request.user, text, posted_version(request.POST))
            messages.success(request, _("Instructions saved."))
            return redirect("preferences")
        except EditConflict as error:
            conflict = error
        except Refusal as refusal:
            problem = refusal.message
    context = {
        "languages": settings.LANGUAGES,
        "themes": THEMES,
        "theme": request.COOKIES.get("theme", ""),
        "text": text,
        "version": request.POST.get("version", version_of(request.user.instructions)),
        "problem": problem,
        "conflict": conflict,
    }
    return render(request, "accounts/preferences.html", context)


@require_POST
def set_theme(request: SignedInRequest) -> HttpResponse:
    """Keep the theme in a cookie, as the language is kept. base.html reads it."""
    theme = request.POST.get("theme", "")
    response = redirect("preferences")
    if theme in ("light", "dark"):
        response.set_cookie(
            "theme", theme, settings.LANGUAGE_COOKIE_AGE, secure=settings.LANGUAGE_COOKIE_SECURE, samesite="Lax"
        )
    else:
        response.delete_cookie("theme")
    return response


urlpatterns = [
    path("settings", preferences, name="preferences"),
    path("settings/theme", set_theme, name="set-theme"),
]
