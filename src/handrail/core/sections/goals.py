from typing import Annotated

import msgspec

from handrail.core.sections.base import Section


class Goals(Section):
    """The goal loop."""

    verifier: str = ""
    """The harness that acts as verifier. Default: the one that holds the goal."""
    verifier_timeout: Annotated[float, msgspec.Meta(gt=0)] = 240
    """Seconds after which a silent verifier has failed."""
    stop_wait: Annotated[float, msgspec.Meta(ge=0)] = 0
    """Seconds that a stop waits for the checks. With 0, as long as the harness allows."""
    silence_timeout: Annotated[float, msgspec.Meta(gt=0)] = 1800
    """Seconds after which an agent that does nothing under `goal run` has failed."""
    rate_limit_wait: Annotated[float, msgspec.Meta(ge=0)] = 21_600
    """Seconds for which `goal run` waits out one rate limit before it gives that harness up."""


class Notify(Section):
    """Telling the owner that a goal has stopped."""

    command: str = ""
    """A shell line, run when a goal completes, blocks, needs review or runs out of budget. It
    finds `HANDRAIL_GOAL`, `HANDRAIL_GOAL_STATUS`, `HANDRAIL_GOAL_TITLE` and `HANDRAIL_GOAL_REASON`
    set."""
