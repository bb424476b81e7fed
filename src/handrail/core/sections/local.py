from handrail.core.sections.base import Section


class Local(Section):
    """Local models. Off until one is named."""
