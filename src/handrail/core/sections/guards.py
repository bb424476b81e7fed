from typing import Literal

from handrail.core.sections.base import Section

Mode = Literal["deny", "ask", "off"]


class Policies(Section, rename="kebab"):
    """What an agent may do. Where a harness cannot ask, `ask` denies."""

    push: Mode = "ask"
    """Any `git push`."""
    rewrite: Mode = "ask"
    """Git commands that rewrite history or discard work."""
    no_verify: Mode = "deny"
    """Skipping git hooks."""
    generated: Mode = "deny"
    """Editing a generated region."""
    lease: Mode = "deny"
    """Editing a path that another session has leased."""
    protect: Mode = "deny"
    """Editing a path that the running goal protects."""
    self: Mode = "deny"
    """Changing Handrail's configuration, state or hook entries, and owner-only commands."""
