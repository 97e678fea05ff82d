"""What a source would ask of a server that charges for it."""

from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Cost:
    """The first request for each part of some texts. One that fails is followed by a few more.

    Attributes:
        requests: How many would be sent.
        cached_requests: How many more have their reply in the cache.
        input_tokens: An estimate of the tokens that would be sent.
        most_output_tokens: The limit on the tokens of the replies.
    """

    requests: int = 0
    cached_requests: int = 0
    input_tokens: int = 0
    most_output_tokens: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        if not self.requests:
            return f"no requests{', since every reply is cached' if self.cached_requests else ''}"
        cached = f" ({self.cached_requests:,} more are cached)" if self.cached_requests else ""
        return (
            f"{self.requests:,} request(s) with about {self.input_tokens:,} tokens and room for "
            f"{self.most_output_tokens:,} in reply, before any retries{cached}"
        )
