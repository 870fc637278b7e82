from .base import Connection


class NoteCalls(Connection):
    pass
