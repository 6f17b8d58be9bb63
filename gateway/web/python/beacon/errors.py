"""The one kind of error that a call raises."""

from __future__ import annotations

from .encoding import Json

_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)


class BeaconError(Exception):
    """A refusal, with the node's code. The client's own codes are `unreachable`, `bad_reply` and `bad_domain`."""

    def __init__(self, code: str, message: str, status: int = 0) -> None:
        super().__init__(code, message)
        self.code, self.message, self.status = code, message, status
        self.detail: Json = {}
        self.hint = ""
        self.retry_after = 0.0
        self.unsent = False  # the request reached no node
        self.repeated = False  # an earlier try of the same request had an unknown outcome

    def __str__(self) -> str:
        return f"{self.code}: {self.message} {self.hint}".rstrip()

    @property
    def outcome_unknown(self) -> bool:
        """Whether the request may have taken effect all the same."""
        return (self.code == "unreachable" and not self.unsent) or self.status in (502, 503, 504)

    def may_pass(self, safe: bool) -> bool:
        """Whether to try again, given whether the request is safe to repeat."""
        return self.status == 429 or self.unsent or (safe and self.outcome_unknown)
