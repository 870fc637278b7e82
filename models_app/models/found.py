"""A user's history beside the messages: what search knows of it, and how an import into it stands."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from .conversation import Conversation
from .keywords import Searchable
from .user import User


class Found(Searchable):
    """What search knows of one message or, with no message, of a conversation's title."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    message_id = models.BigIntegerField(null=True)  # messages go only with their conversation

    def __str__(self) -> str:
        return self.terms


class Move(models.Model):
    """The progress and outcome of a user's latest import of chats."""

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    stage = models.CharField(max_length=12, default="checking")  # then "saving"; "done", "refused" or "interrupted"
    percent = models.PositiveSmallIntegerField(default=0)  # of the stage
    counts = models.JSONField(default=dict)
    problem = models.JSONField(null=True)  # {code, file, item}, so that each reader gets their own language
    updated_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.stage

    @property
    def status(self) -> str:
        if self.stage not in ("checking", "saving"):
            return self.stage
        silent = timezone.now() - self.updated_at > timedelta(minutes=1)  # its process has died
        return "interrupted" if silent else "running"
