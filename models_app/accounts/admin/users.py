"""The admin page for users."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin as BaseUserAdmin
from django.contrib.auth.forms import UserChangeForm
from django.db import transaction
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext

from models_app.accounts.deletion import delete_user_data
from models_app.models import Conversation, Note, User
from models_app.projects.sharing import shared_projects
from models_app.web.admin_forms import ChangesOnlyForm

from .identities import IdentityInline


class UserForm(ChangesOnlyForm, UserChangeForm):  # type: ignore[type-arg]
    pass


@admin.register(User)
class UserAdmin(BaseUserAdmin):  # type: ignore[type-arg]
    form = UserForm
    list_display = ["username", "is_superuser", "is_active", "last_login"]
    list_filter = ["is_superuser", "is_active", "groups"]
    search_fields = ["username"]
    filter_horizontal = []
    fieldsets = [(None, {"fields": ["username", "password", "is_active", "is_superuser", "groups", "monthly_budget"]})]
    add_fieldsets = [(None, {"fields": ["username", "password1", "password2", "is_superuser", "groups"]})]

    def get_inlines(self, request: HttpRequest, obj: Any = None) -> Any:
        return [IdentityInline] if obj and obj.identities.exists() else []

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # Admins cannot demote or deactivate themselves, so the site always keeps one.
        return ["is_active", "is_superuser"] if obj == request.user else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj != request.user and super().has_delete_permission(request, obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Count what will be deleted, and refuse while that includes a shared project.

        Django would list every row, with the titles of private chats and notes.
        """
        counts = {
            User._meta.verbose_name_plural: len(objs),
            _("Conversations"): Conversation.objects.filter(user__in=objs).count(),
            _("Notes"): Note.objects.filter(user__in=objs).count(),
        }
        allowed = all(self.has_delete_permission(request, user) for user in objs)
        missing_permissions = set() if allowed else {User._meta.verbose_name}
        protected = [
            format_html(
                '<a href="{}">{}</a>',
                reverse("admin:models_app_project_change", args=[project.pk]),
                _("“%(name)s” is a shared project. Give it another owner first.") % {"name": project.name},
            )
            for project in shared_projects().filter(user__in=objs).order_by("name")
        ]
        return [str(user) for user in objs], counts, missing_permissions, protected

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        # Delete in short steps, outside the admin's own long transaction.
        transaction.on_commit(partial(delete_user_data, obj, account=True))

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for user in queryset:
            self.delete_model(request, user)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "is_superuser":
            kwargs["label"] = pgettext("a role", "Admin")
            kwargs["help_text"] = _("Manages providers, models and users.")
        if db_field.name == "groups":
            kwargs["help_text"] = _("Groups set which models and tool servers a person may use, and their budget.")
            kwargs["widget"] = forms.CheckboxSelectMultiple({"class": "checkboxes"})
        field: Any = super().formfield_for_dbfield(db_field, request, **kwargs)
        if db_field.name == "groups":
            field.widget.can_add_related = False  # Django's pop-up cannot add a new group to checkboxes.
        return field
