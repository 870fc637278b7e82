from .base import Connection


class BranchCalls(Connection):
    pass
