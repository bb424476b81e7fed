from handrail.core.sections.base import Section


class Goals(Section):
    """The goal loop."""


class Notify(Section):
    """Telling the owner that a goal has stopped."""

    command: str = ""
    """Runs when a goal completes, blocks or needs review."""
