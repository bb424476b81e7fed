from typing import Annotated

import msgspec

from handrail.core.sections.base import Section

Seconds = Annotated[float, msgspec.Meta(ge=0, le=86400)]


class Goals(Section):
    """The goal loop. A run keeps the verifier's settings that it started with."""

    stop_wait: Seconds = 0
    """Seconds that a stop waits for checks before it answers "still verifying". With 0, it waits
    for as long as the harness allows."""
    verifier: str = ""
    """The harness that verifies. Default: the one doing the work, else any that is installed."""
    verifier_model: str = ""
    """The verifier's model. Default: that harness's own."""
    verifier_timeout: Annotated[float, msgspec.Meta(gt=0, le=86400)] = 240
    """Seconds that the verifier may take."""


class Notify(Section):
    """Telling the owner that a goal has stopped. A run keeps the command that it started with."""

    command: str = ""
    """Runs when a goal completes, blocks, needs review or runs out of budget, with `HANDRAIL_GOAL`,
    `HANDRAIL_TITLE`, `HANDRAIL_STATUS` and `HANDRAIL_REASON` set."""
