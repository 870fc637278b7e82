"""The admin page for groups: their members, models, tool servers and budget."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as django_pages  # noqa: F401
from django.contrib.auth.models import Group
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from models_app.core import patterns
from models_app.models import GroupAccess, ToolServer, User
from models_app.web.admin_forms import ChangesOnlyForm

from .forms import list_field, warn_of_unknown_models, warn_of_unmatched

ACCESS_FIELDS = ["allowed_models", "allowed_tool_servers", "monthly_budget"]

admin.site.unregister(Group)  # Importing Django's own pages has registered one that deals in permissions.


class GroupForm(ChangesOnlyForm):
    """A group, its members and its `GroupAccess`, as one form."""

    members = forms.ModelMultipleChoiceField(
        User.objects.order_by("username"),
        required=False,
        label=_("Members"),
        widget=forms.CheckboxSelectMultiple({"class": "checkboxes"}),
    )
    allowed_models = list_field(
        _("Models"),
        _(
            "One on each line, such as deepseek/deepseek-chat or ollama/*. A line that starts with ! is an exception. "
            "Members may use what any of their groups lists. If none has a list, the site settings apply. "
            "Admins may use every model."
        ),
        of_models=True,
    )
    allowed_tool_servers = list_field(
        _("Tool servers"),
        _(
            "One name on each line, with * and ! as above. For members, this takes the place of the servers that "
            "everyone may use. Write !* for none."
        ),
    )
    monthly_budget = GroupAccess._meta.get_field("monthly_budget").formfield(min_value=0)

    class Meta:
        model = Group
        fields = ["name"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["members"] = list(self.instance.user_set.all())
            self.initial.update(GroupAccess.objects.filter(group=self.instance).values(*ACCESS_FIELDS).first() or {})


def _access(group: Group) -> GroupAccess:
    """Return the group's rules. A group that single sign-on made has none yet."""
    return getattr(group, "access", None) or GroupAccess()


@admin.register(Group)
class GroupAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = GroupForm
    fields = ["name", *ACCESS_FIELDS, "members"]
    list_display = ["name", "member_count", "model_list", "budget"]
    search_fields = ["name"]
    ordering = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return Group.objects.select_related("access").annotate(member_count=Count("user"))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Name only the groups. Django would list a row for each member."""
        return [str(group) for group in objs], {}, set(), []

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        values = form.cleaned_data
        GroupAccess.objects.update_or_create(
            group=form.instance, defaults={name: values[name] for name in ACCESS_FIELDS}
        )
        form.instance.user_set.set(values["members"])
        warn_of_unknown_models(request, values["allowed_models"])
        warn_of_unmatched(request, values["allowed_tool_servers"], [str(server) for server in ToolServer.objects.all()])

    @admin.display(description=_("Members"), ordering="member_count")
    def member_count(self, group: Any) -> int:
        return int(group.member_count)

    @admin.display(description=_("Models"))
    def model_list(self, group: Group) -> str:
        return ", ".join(patterns.entries(_access(group).allowed_models))

    @admin.display(description=_("monthly budget (US$)"), ordering="access__monthly_budget")
    def budget(self, group: Group) -> float | None:
        return _access(group).monthly_budget
