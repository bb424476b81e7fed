from typing import Literal

from handrail.core.sections.base import Section


class Journal(Section):
    """The work journal."""

    closure: Literal["always", "on-change", "off"] = "on-change"
    """When a reply must end with a closure marker."""


class Chat(Section):
    """Previews of each session, kept in the private ledger."""

    enabled: bool = True
    """Whether hooks log redacted previews."""
    cross_harness: bool = True
    """Whether `resume` gives previews to an agent in another harness."""
