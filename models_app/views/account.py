"""Signing in and out, and API tokens."""

from typing import Any

from django import forms
from django.contrib.auth.views import LoginView, LogoutView, redirect_to_login
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from models_app.models import Token
from models_app.refusal import Refusal

from .base import Request
from .first_run import unclaimed


class SignIn(LoginView):
    template_name = "account/login.html"
    redirect_authenticated_user = True

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs, unclaimed=unclaimed())


def admin_login(request: Request) -> HttpResponse:
    """Stands in for the admin's own sign-in page, so that there is only one."""
    if not request.user.is_superuser:
        raise Refusal("forbidden", gettext("Only an admin can open this page."), 403)
    return redirect_to_login(request.GET.get("next", "/admin/"))


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What is it for?"), max_length=80)


@never_cache
def tokens(request: Request) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), ""
    if form.is_valid():
        form, secret = TokenForm(), Token.issue(request.user, form.cleaned_data["name"])
    context = {"form": form, "secret": secret, "tokens": request.user.tokens.order_by("-pk")}
    return render(request, "account/tokens.html", context)


@require_POST
def revoke(request: Request, token_id: int) -> HttpResponse:
    request.user.tokens.filter(pk=token_id).delete()
    return redirect("tokens")


urlpatterns = [
    path("login", SignIn.as_view(), name="login"),
    path("logout", LogoutView.as_view(), name="logout"),
    path("settings/tokens", tokens, name="tokens"),
    path("settings/tokens/<int:token_id>/revoke", revoke, name="revoke-token"),
]
