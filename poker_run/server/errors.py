"""The two ways in which the server says no."""


class Refusal(Exception):
    """A request that is not carried out. `code` is for programs, the message for people."""

    def __init__(self, status: int, code: str, message: str, retry_after: int = 0) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.retry_after = retry_after


class StartupError(Exception):
    """The server cannot start; the message names the file or address, and the cause."""
