"""Conversations: which model answers, the turn, and how its text is shown."""
