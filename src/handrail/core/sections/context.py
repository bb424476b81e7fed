from typing import Annotated

import msgspec

from handrail.core.sections.base import Section


class Brief(Section):
    """The packet that orients an agent."""

    budget: Annotated[int, msgspec.Meta(ge=256, le=65536)] = 2048
    """The most bytes that a brief takes."""
    on_prompt: bool = True
    """Give each session the brief for its first substantial prompt."""
