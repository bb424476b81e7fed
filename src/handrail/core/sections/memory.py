from typing import Annotated, Literal

from msgspec import Meta

from handrail.core.sections.base import Section


class Journal(Section):
    """The work journal."""

    closure: Literal["always", "on-change", "off"] = "on-change"
    """When a reply must end with a closure marker."""
    visibility: Literal["local_only", "private_synced", "team_shared"] = "local_only"
    """What a new work item starts as. Git ignores all but `team_shared` items."""


class Chat(Section):
    """Previews of each session, kept in the private ledger."""

    enabled: bool = True
    """Whether hooks log redacted previews."""
    cross_harness: bool = True
    """Whether `resume` gives previews to an agent in another harness."""
    frequency: Literal["per_turn", "per_phase", "per_tool"] | None = None
    """`per_turn` logs prompts and replies, `per_phase` adds compactions, and `per_tool` adds
    commands and edits. Default: as in `.agent-settings.yml`, else `per_phase`."""
    preview_chars: Annotated[int, Meta(ge=40, le=20_000)] = 600
    """The longest preview. A longer message keeps its start and its end."""
    max_size_kb: Annotated[int, Meta(ge=1)] = 256
    """The most that one session's previews may take. The oldest go, except the first prompt."""
    max_sessions: Annotated[int, Meta(ge=1)] = 2000
    """How many of the latest sessions keep their previews."""
    max_age_days: Annotated[int, Meta(ge=1, le=36_500)] = 90
    """How long a preview is kept."""
