"""The account page: change the password, link single sign-on, or delete one's data."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LogoutView
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext, ngettext_lazy
from django.utils.translation import gettext_lazy as _

from models_app.accounts import deletion, identities
from models_app.models import User
from models_app.projects.sharing import shared_projects
from models_app.web.requests import SignedInRequest

# Django's own catalogue has no Chinese for this message of its password check, so ours supplies it.
ngettext_lazy(
    "This password is too short. It must contain at least %d character.",
    "This password is too short. It must contain at least %d characters.",
)
# Its Chinese for this one allows only English letters, though a name in any script is accepted.
_("Enter a valid username. This value may contain only letters, numbers, and @/./+/-/_ characters.")


class PasswordForm(PasswordChangeForm):
    """Django's password change form, with an option to revoke API tokens."""

    revoke_tokens = forms.BooleanField(label=_("Also revoke all my API tokens"), required=False)

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(user, data)
        self.fields["old_password"].widget.attrs["autofocus"] = False
        if not user.tokens.exists():
            del self.fields["revoke_tokens"]


class ConfirmForm(forms.Form):
    """Asks for the user's password before a weighty change."""

    password = forms.CharField(label=_("Your password"), strip=False, widget=forms.PasswordInput)
    wrong_password = _("That is not your password. Nothing was changed.")

    def __init__(self, user: User, data: Any, **options: Any) -> None:
        super().__init__(data, **options)
        self.user = user

    def error_at(self, field: str, message: object) -> forms.ValidationError:
        """Return an error, and focus its field, which scrolls the error into view."""
        self.fields[field].widget.attrs["autofocus"] = True
        return forms.ValidationError(str(message))

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        if not self.user.check_password(password):
            raise self.error_at("password", self.wrong_password)
        return password


class DeleteDataForm(ConfirmForm):
    """Confirms a deletion by the password, or by the username if the account has no password."""

    username = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"}))
    account = forms.BooleanField(label=_("Delete the account as well"), required=False)
    shared_projects = forms.BooleanField(required=False)
    wrong_password = _("That is not your password. Nothing was deleted.")

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(user, data)
        self.fields["username"].label = gettext("To confirm, type your username: %(name)s") % {"name": user.username}
        del self.fields["username" if user.has_usable_password() else "password"]
        if names := shared_projects().filter(user=user).order_by("name").values_list("name", flat=True):
            label = gettext("Also delete the projects that I share: %(names)s")
            self.fields["shared_projects"].label = label % {"names": " · ".join(names)}
        else:
            del self.fields["shared_projects"]

    def clean_shared_projects(self) -> bool:
        if not self.cleaned_data["shared_projects"]:
            message = gettext(
                "Other people use these projects. Ask an admin to give them another owner first, "
                "or tick this to delete them. Nothing was deleted."
            )
            raise self.error_at("shared_projects", message)
        return True

    def clean_account(self) -> bool:
        with_account: bool = self.cleaned_data["account"]
        if with_account and identities.would_escape_limits(self.user):
            message = gettext(
                "A budget or a group applies to your account, so only an admin can delete it. "
                "Untick this to delete your data. Nothing was deleted."
            )
            raise self.error_at("account", message)
        return with_account

    def clean_username(self) -> str:
        if self.cleaned_data["username"].casefold() != self.user.username.casefold():
            raise self.error_at("username", gettext("That is not your username. Nothing was deleted."))
        return self.user.username


def link_or_unlink(request: SignedInRequest, password: str) -> HttpResponse:
    """Send the user to the issuer to link their account, or end the link and the sign-ins that may rest on it."""
    identities.configured_issuer()
    if "link" in request.POST:
        from models_app.accounts import oidc

        return oidc.redirect_to_issuer(request, link=True, next_url=reverse("account"))
    if identity := identities.identity_of(request.user):
        identity.delete()  # The groups stay, or a user could step out of one that limits them.
        request.user.set_password(password)  # A new hash of the same password ends the other sessions.
        request.user.save(update_fields=["password"])
        update_session_auth_hash(request, request.user)
        messages.success(request, gettext("Your account is unlinked, and other devices are signed out."))
    return redirect("account")


def delete_data_and_confirm(request: SignedInRequest, *, with_account: bool) -> HttpResponse:
    """Delete the user's data, and lead to a page that says so."""
    deletion.delete_user_data(request.user, account=with_account)
    if with_account:
        logout(request)
        messages.success(request, gettext("Your account and all its data are deleted."))
    else:
        messages.success(request, gettext("Your data is deleted. Your account remains."))
    response = redirect("login" if with_account else "account")
    response["Clear-Site-Data"] = '"storage"'  # Drafts are kept in the browser.
    return response


def account(request: SignedInRequest) -> HttpResponse:
    """Show the account page, and handle whichever of its forms was posted."""
    user = request.user
    password_form = PasswordForm(user, request.POST if "change" in request.POST else None)
    if password_form.is_valid():
        update_session_auth_hash(request, password_form.save())
        if password_form.cleaned_data.get("revoke_tokens"):
            user.tokens.all().delete()
            done = gettext("Your password is changed, other devices are signed out, and your API tokens are revoked.")
        else:
            done = gettext("Your password is changed, and other devices are signed out.")
        messages.success(request, done)
        return redirect("account")
    delete_form = DeleteDataForm(user, request.POST if "erase" in request.POST else None)
    if delete_form.is_valid():
        return delete_data_and_confirm(request, with_account=delete_form.cleaned_data["account"])
    changes_link = "link" in request.POST or "unlink" in request.POST
    link_form = ConfirmForm(user, request.POST if changes_link else None, prefix="sso")
    if link_form.is_valid():
        return link_or_unlink(request, link_form.cleaned_data["password"])
    context = {
        "password_form": password_form,
        "delete_form": delete_form,
        "link_form": link_form,
        "oidc_name": settings.OIDC and settings.OIDC.name,
        "identity": identities.identity_of(user),
    }
    return render(request, "accounts/account.html", context)


urlpatterns = [
    path("logout", LogoutView.as_view(), name="logout"),
    path("settings/account", account, name="account"),
]
