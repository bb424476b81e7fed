from typing import Literal

from handrail.core.sections.base import Section


class Gates(Section):
    """What must pass before a commit or a push."""

    pre_commit: list[str] = []
    """The gates that run before a commit."""
    evidence: Literal["warn", "block"] = "warn"
    """What happens to a commit message that claims a passing run with no record of one."""
    commands: dict[str, str] = {}
    """The command line of each gate, by name."""
