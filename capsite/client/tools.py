from .base import Connection


class ToolCalls(Connection):
    pass
