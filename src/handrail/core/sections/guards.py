from typing import Literal

from handrail.core.sections.base import Section

Mode = Literal["deny", "ask", "off"]


class Policies(Section, rename="kebab"):
    """What an agent may do. Where a harness cannot ask, `ask` denies."""

    push: Mode = "ask"
    """Any `git push` but a dry run."""
    rewrite: Mode = "ask"
    """Git commands that rewrite history or discard work, such as a rebase or a hard reset."""
    no_verify: Mode = "deny"
    """Skipping git hooks, by `--no-verify`, `core.hooksPath` or a hook manager's switch."""
    generated: Mode = "deny"
    """Editing a region that Handrail generates. The rest of such a file is free."""
    lease: Mode = "deny"
    """Editing a path that another session has leased."""
    protect: Mode = "deny"
    """Changing a path that the running goal protects."""
    self: Mode = "deny"
    """Changing Handrail's configuration, state or hook entries, and owner-only commands."""
