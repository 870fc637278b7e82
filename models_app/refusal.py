class Refusal(Exception):
    """A request that capsite will not carry out. `message` names the cause and the next step, translated."""

    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status
