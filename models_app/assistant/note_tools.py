from .tool import Tool


def note_tools(user_id: int) -> list[Tool]:
    return []
