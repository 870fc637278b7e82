from .base import Connection


class FindingCalls(Connection):
    pass
