"""The admin page on which a shared project is handed to another owner. Private projects are not shown."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from models_app.models import Project, User
from models_app.web.admin_forms import ChangesOnlyForm

from . import sharing


class OwnerForm(ChangesOnlyForm):
    user = forms.ModelChoiceField(
        User.objects.order_by("username"),
        empty_label=None,
        label=_("Owner"),
        help_text=_("A new owner gets the project with its documents. Everyone keeps their own chats."),
    )


@admin.register(Project)
class ProjectAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = OwnerForm
    fields = ["shared_with", "user"]
    readonly_fields = ["shared_with"]
    list_display = ["project_name", "owner", "shared_with"]
    search_fields = ["name", "user__username"]
    ordering = ["name"]
    view_on_site = False  # An admin who is no member cannot open it.

    def get_queryset(self, request: HttpRequest) -> QuerySet[Project]:
        return sharing.shared_projects().select_related("user").prefetch_related("groups")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Project, form: Any, change: bool) -> None:
        stored = Project.objects.select_for_update().get(pk=obj.pk)
        if form.has_changed() and stored.user_id != obj.user_id:
            sharing.hand_over(stored, obj.user)

    @admin.display(description=_("Name"), ordering="name")
    def project_name(self, project: Project) -> str:
        return project.name

    @admin.display(description=_("Owner"), ordering="user__username")
    def owner(self, project: Project) -> str:
        return project.user.username

    @admin.display(description=_("groups"))
    def shared_with(self, project: Project) -> str:
        return ", ".join(sorted(group.name for group in project.groups.all()))
