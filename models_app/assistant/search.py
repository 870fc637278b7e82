"""Searching across conversations."""

from models_app.models import Message


def index(user_id: int, messages: list[Message]) -> None:
    """Makes these saved messages findable."""
