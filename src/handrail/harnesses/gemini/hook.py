"""Gemini CLI's hooks. Hot path."""

from __future__ import annotations

import os

from handrail.harnesses.adapter import Adapter, number_after, part, standard_event, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload, Reply
    from handrail.harnesses.events import Event, EventKind, Verdict
    from handrail.harnesses.usage import Usage

# Start context would be glued to the user's prompt, and `--resume` then drops both.
_NAMES: dict[EventKind, str] = {"prompt": "BeforeAgent", "after_tool": "AfterTool"}
_SHRUNK = 0.6


class GeminiAdapter(Adapter):
    shell_tool = "run_shell_command"
    hook_shells = ("bash",)
    carries = tuple(_NAMES)
    context_bytes = 30_000
    echoes_block = True

    def parse(self, kind: EventKind, payload: Payload) -> Event | None:
        transcript = text(payload, "transcript_path")
        if kind == "compact" and payload.get("trigger") != "manual" and not _shrank(transcript):
            return None
        event = standard_event(kind, "gemini", payload)
        event.project = os.environ.get("GEMINI_PROJECT_DIR") or event.project
        event.git_hooks_off = event.can_answer = True
        event.measure_usage = lambda: _usage(transcript, event.session)
        if kind == "prompt":
            event.prompt = event.prompt.rpartition("</hook_context>\n\n")[2]
            event.synthetic = event.prompt.startswith("System: ")
        elif kind == "stop":
            event.message = _last_reply(transcript, payload.get("prompt_response"))
        elif kind == "after_tool":
            _result(event, part(payload, "tool_response"))
        return event

    def encode(self, event: Event, verdict: Verdict) -> Reply:
        reply: dict[str, object] = {"systemMessage": verdict.notice} if verdict.notice else {}
        if verdict.deny or verdict.block:
            decision = "deny" if verdict.deny else "block"
            return reply | {"decision": decision, "reason": verdict.deny or verdict.block}
        if verdict.context:
            name = _NAMES[event.kind]
            reply["hookSpecificOutput"] = {
                "hookEventName": name,
                "additionalContext": verdict.context,
            }
        return reply

    def sent(self, payload: Payload) -> bool:
        native = text(payload, "hook_event_name").startswith(("Before", "After", "PreCompress"))
        return native or bool(os.environ.get("GEMINI_PROJECT_DIR"))


def _result(event: Event, response: Payload) -> None:
    if error := part(response, "error"):
        event.failed, event.output = True, text(error, "message")
    elif event.action == "shell":
        shown = text(response, "llmContent").removeprefix("<untrusted_context>\n")
        body, finished, _ = shown.rpartition("\nProcess Group PGID: ")
        event.output = (body or shown).removeprefix("Output: ")
        head, _, last = event.output.rpartition("\n")
        if (code := number_after("Exit Code: ", last)) is not None:
            event.output, event.exit_code, event.failed = head, code, code != 0
        elif finished and not last.startswith(("Signal: ", "Background PIDs: ", "Error: ")):
            event.exit_code = 0


def _shrank(transcript: str) -> bool:
    """`PreCompress` fires before every turn. Only a much shorter request shows a compaction."""
    from handrail.harnesses import transcripts

    sizes: dict[str, int] = {}
    for record in transcripts.newest_first(transcript, '"tokens":{', limit=1_000_000):
        sizes[text(record, "id")] = part(record, "tokens").get("input") or 0
        if len(sizes) == 2:
            latest, earlier = sizes.values()
            return 0 < latest < earlier * _SHRUNK
    return False


def _last_reply(transcript: str, whole_turn: object) -> str | None:
    """The payload joins every reply since the prompt; the transcript keeps them apart."""
    from handrail.harnesses import transcripts

    if not isinstance(whole_turn, str):
        return None
    last = text(next(transcripts.newest_first(transcript, '"type":"gemini"'), {}), "content")
    return last if last and last.strip() in whole_turn else whole_turn


def _usage(path: str, session: str) -> Usage:
    from handrail.harnesses.gemini import transcript

    return transcript.usage(path, session)


ADAPTER = GeminiAdapter()
