from .base import Connection


class AgentCalls(Connection):
    pass
