"""Projects, which keep chats together with their instructions and documents."""

import uuid

from django.contrib.auth.models import Group
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from .user import User


class Project(models.Model):
    """A set of notes, instructions and starting tools for chats. An agent's `ProjectRule` is unrelated to it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(User, models.CASCADE, related_name="projects")  # Only this owner can change it.
    name = models.CharField(max_length=100)
    groups = models.ManyToManyField(Group, related_name="projects")  # Their members can read it and chat in it.
    toolboxes = models.JSONField(default=list)  # A new chat starts with these switched on.
    created_at = models.DateTimeField(default=timezone.now)
    instructions = models.TextField(blank=True)

    class Meta:
        verbose_name = _("shared project")  # The admin shows no others.
        verbose_name_plural = _("shared projects")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/projects/{self.id}"

    @classmethod
    def open_to(cls, user_id: int) -> "models.QuerySet[Project]":
        """Return the projects that a user owns or is a member of. Every read of a project goes through this."""
        shares = cls.groups.through.objects.filter(group__user=user_id)
        return cls.objects.filter(models.Q(user=user_id) | models.Q(pk__in=shares.values("project")))
