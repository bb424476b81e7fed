from handrail.core.sections.base import Section


class Brief(Section):
    """The packet that orients an agent."""
