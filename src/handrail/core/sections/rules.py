from handrail.core.sections.base import Section


class Rules(Section):
    """How rules are projected into the files that agents read."""


class Limits(Section):
    """Thresholds for `handrail check`."""


class Pack(Section):
    """A vendored pack, pinned by `handrail pack add`."""

    source: str
    """Where the pack came from."""
    version: str
    """The pack's own version."""
    digest: str
    """The digest of its files."""
