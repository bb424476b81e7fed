from handrail.core.sections.base import Section


class Plans(Section):
    """Plan trackers."""
