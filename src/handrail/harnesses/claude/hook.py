"""Claude Code's hooks. Hot path."""

from __future__ import annotations

import os

from handrail.harnesses.adapter import (
    STANDARD_EVENTS,
    Adapter,
    number_after,
    part,
    standard_event,
    standard_reply,
    text,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload, Reply
    from handrail.harnesses.events import Event, EventKind, Verdict
    from handrail.harnesses.usage import Usage

_SYNTHETIC = ("<task-notification>", "<teammate-message", "<system-reminder>", "Stop hook feedback")
_NOBODY_TO_ASK = ("bypassPermissions", "dontAsk")
_QUIET_SINCE = (2, 1, 358)


class ClaudeAdapter(Adapter):
    carries = tuple(STANDARD_EVENTS)
    restarts = True
    entries_are_borrowed = True

    def parse(self, kind: EventKind, payload: Payload) -> Event | None:
        if (
            kind == "subagent_stop" and payload.get("agent_type") == ""
        ):  # the compaction's summariser
            return None
        event = standard_event(kind, "claude", payload)
        event.project = os.environ.get("CLAUDE_PROJECT_DIR") or event.project
        event.synthetic = event.prompt.lstrip().startswith(_SYNTHETIC)
        headless = os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"
        event.can_ask = not headless and payload.get("permission_mode") not in _NOBODY_TO_ASK
        event.can_answer = True
        if isinstance(crons := payload.get("session_crons"), list):
            event.scheduled = [text(cron, "prompt") for cron in crons]
        event.measure_usage = lambda: _usage(text(payload, "transcript_path"))
        if kind == "after_tool":
            _result(event, payload)
        else:
            _describe_session(event, payload)
        return event

    def encode(self, event: Event, verdict: Verdict) -> Reply:
        failure = event.failed and event.harness == "claude"
        name = "PostToolUseFailure" if failure else STANDARD_EVENTS.get(event.kind, "")
        reply = standard_reply(verdict, name)
        if reply.get("decision") != "block" or not _knows_quiet_replies(event):
            return reply
        if event.kind == "prompt":  # the answer names the command, so the prompt is not repeated
            quiet = {"hookEventName": name, "suppressOriginalPrompt": True}
            return reply | {"hookSpecificOutput": quiet}
        if event.kind == "stop":  # it holds as a block does, which is headed "reported a problem"
            feedback = {"hookEventName": "Stop", "additionalContext": reply.pop("reason")}
            del reply["decision"]
            return reply | {"hookSpecificOutput": feedback}
        return reply

    def outranked_settings(self, project: str | None) -> list[str]:
        project = project or os.environ.get("CLAUDE_PROJECT_DIR")
        user = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        folders = [f"{project}/.claude", user] if project else [user]
        return [f"{folder}/settings.json" for folder in folders]


def _knows_quiet_replies(event: Event) -> bool:
    """Whether a person reads this, in a version known to take them. An older one would let go."""
    if event.role or os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli":
        return False
    if os.environ.get("CLAUDE_CODE_SESSION_ID") != event.session:  # an outer session's variables
        return False
    program, _, rest = os.environ.get("AI_AGENT", "").partition("_")
    numbers = rest.partition("_")[0].split("-")
    is_version = program == "claude-code" and all(map(str.isdecimal, numbers))
    return is_version and tuple(map(int, numbers)) >= _QUIET_SINCE


def _describe_session(event: Event, payload: Payload) -> None:
    def follows_interrupt() -> bool:
        from handrail.harnesses.claude import session

        return session.was_interrupted(text(payload, "transcript_path"), text(payload, "prompt_id"))

    event.follows_interrupt = follows_interrupt
    id = os.environ.get("CLAUDE_PID", "")
    if id.isdecimal() and os.environ.get("CLAUDE_CODE_SESSION_ID") == event.session:
        event.process_ids = lambda: [int(id)]
    if isinstance(tasks := payload.get("background_tasks"), list):
        running = [task for task in tasks if text(task, "status") in ("running", "pending", "")]
        event.background = [text(task, "id") for task in running]


def _result(event: Event, payload: Payload) -> None:
    response = part(payload, "tool_response")
    if "error" in payload:
        head, _, rest = (error := text(payload, "error")).partition("\n")
        event.failed, event.exit_code = True, number_after("Exit code ", head)
        event.output = error if event.exit_code is None else rest
    elif event.action == "shell" and response:
        event.output = "\n".join(filter(None, [text(response, "stdout"), text(response, "stderr")]))
        unsure = ("backgroundTaskId", "returnCodeInterpretation", "interrupted")
        event.exit_code = None if any(response.get(key) for key in unsure) else 0


def _usage(path: str) -> Usage:
    from handrail.harnesses.claude import transcript

    return transcript.usage(path)


ADAPTER = ClaudeAdapter()
