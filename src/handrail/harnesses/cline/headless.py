"""Running Cline's CLI unattended. It cannot resume a session so, and each run is a new one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from handrail.harnesses import transcripts
from handrail.harnesses.adapter import part, text
from handrail.harnesses.headless_run import HeadlessRun, repeated

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload

_PROMPT = "Your task follows."  # it needs one as an argument, and adds standard input to that


class Run(HeadlessRun):
    can_be_read_only = False  # it approves every tool or none, and its plan mode has a shell

    def arguments(self) -> list[str]:
        return ["--json", "--yolo", *repeated("--model", [self.task.model]), _PROMPT]

    def read(self, line: Payload) -> None:
        event = part(line, "event")
        kind, content = event.get("type"), event.get("contentType")
        if kind == "usage":
            self.add_usage(transcripts.total([event], "inputTokens", "outputTokens"))
        elif kind == "content_end" and content == "text":
            self.note_reply(text(event, "text"))
        elif kind == "content_start" and text(event, "toolName") == "submit_and_exit":
            self.note_reply(text(event.get("input"), "summary"))
        elif kind == "content_start" and content == "tool":
            self.note_tool(text(event, "toolName"), event.get("input"))
        elif line.get("type") == "run_result" and line.get("finishReason") != "completed":
            self.error = text(line, "text") or text(line, "finishReason")
