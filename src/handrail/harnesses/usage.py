"""The tokens and the money that a harness reports. Hot path."""


class Usage:
    """What a session has spent so far. None means not measured, which is never shown as zero."""

    __slots__ = ("cost", "tokens")

    def __init__(self, tokens: int | None = None, cost: float | None = None) -> None:
        self.tokens = tokens
        """Input, cache reads and writes, and output, each counted once."""
        self.cost = cost
        """In US dollars."""
