from .base import Connection


class ComposerCalls(Connection):
    pass
