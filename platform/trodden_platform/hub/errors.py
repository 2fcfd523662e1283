"""The errors with which a hub refuses a request, each with its HTTP status."""

from trodden_taskgraph.errors import BadInput


class Refused(BadInput):
    status = 422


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
