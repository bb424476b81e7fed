"""The guards' part in a hook call. Safe on the hot path: an ordinary call stops at a filter."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.core.events import Event, Verdict


def before_tool(event: Event) -> Verdict | None:
    breaches = []
    if event.action == "shell":
        from handrail.guards import prefilter

        if prefilter.may_matter(event.command):
            from handrail.guards import lines

            breaches += lines.breaches(event)
    if event.edits:
        from handrail.guards import edits

        breaches += edits.breaches(event)
    if not breaches:
        return None
    from handrail.guards import refusal

    return refusal.verdict(event, breaches)


def request(event: Event) -> Verdict | None:
    if event.request["name"] != "lease":
        return None
    from handrail.guards import leasing

    return leasing.take_request(event)
