"""The errors with which a hub refuses a request, each with its HTTP status."""

from trodden_taskgraph.errors import BadInput

LONGEST_MESSAGE = 2_000


class Refused(BadInput):
    status = 422

    def __init__(self, message: str) -> None:
        # A message may quote the request. Its two ends hold the cause and the remedy.
        half = LONGEST_MESSAGE // 2
        super().__init__(f"{message[: half - 1]}…{message[-half:]}" if len(message) > LONGEST_MESSAGE else message)


class Unidentified(Refused):
    status = 401


class Forbidden(Refused):
    status = 403


class Missing(Refused):
    status = 404


class Conflict(Refused):
    status = 409


class Gone(Refused):
    status = 410
