from .base import Connection


class ApprovalCalls(Connection):
    pass
