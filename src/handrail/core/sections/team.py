from typing import Annotated

import msgspec

from handrail.core.sections.base import Section


class Team(Section):
    """Sharing decisions through the team's remote."""

    remote: str = "origin"
    """The name of the git remote that `team push` and `team pull` use."""
    ref: Annotated[str, msgspec.Meta(pattern=r"^refs/(heads/)?handrail[/-][\w-]+$")] = (
        "refs/handrail/team"
    )
    """The ref that holds the entries. On a host that takes only branches, use
    `refs/heads/handrail-team`."""
