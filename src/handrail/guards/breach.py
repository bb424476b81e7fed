"""One way in which a tool call goes against a policy. Safe on the hook's hot path."""

from __future__ import annotations


class Breach:
    __slots__ = ("owner_may_approve", "path", "policy", "way", "what")

    def __init__(
        self, policy: str, what: str, way: str, path: str = "", *, owner_may_approve: bool = False
    ) -> None:
        self.policy = policy
        self.what = what
        self.way = way
        """What to do instead, as whole sentences."""
        self.path = path
        self.owner_may_approve = owner_may_approve
        """Put it to the owner where the harness can, even when the policy denies."""
