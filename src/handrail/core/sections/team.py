from handrail.core.sections.base import Section


class Team(Section):
    """Sharing decisions through the team's remote."""
