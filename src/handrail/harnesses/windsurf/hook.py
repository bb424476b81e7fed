"""Windsurf's hooks, from its documented protocol and not tested against the program. Hot path."""

from __future__ import annotations

from handrail.harnesses.adapter import Adapter, describe_tool, part, standard_event, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload, Reply
    from handrail.harnesses.events import Event, EventKind, Verdict


class WindsurfAdapter(Adapter):
    starts = False
    hook_shells = ("bash",)

    def parse(self, kind: EventKind, payload: Payload) -> Event:
        event = standard_event(kind, "windsurf", payload)
        details = part(payload, "tool_info")
        event.cwd = text(details, "cwd") or event.cwd
        event.session = text(payload, "trajectory_id")
        event.prompt = text(details, "user_prompt")
        event.message = text(details, "response") or None
        event.can_hold = False
        event.has_own_environment = lambda: False  # one editor serves every chat
        if kind.endswith("_tool"):
            describe_tool(event, text(payload, "agent_action_name").partition("_")[2], details)
        return event

    def encode(self, event: Event, verdict: Verdict) -> Reply:
        return verdict.deny or {}

    def shell_call(self, session: str, cwd: str, command: str) -> Payload:
        details = {"command_line": command, "cwd": cwd}
        return {
            "agent_action_name": "pre_run_command",
            "trajectory_id": session,
            "tool_info": details,
        }


ADAPTER = WindsurfAdapter()
