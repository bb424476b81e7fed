"""Running Copilot CLI unattended."""

from __future__ import annotations

import uuid
from typing import TYPE_CHECKING

from handrail.harnesses.adapter import part, text
from handrail.harnesses.copilot import transcript
from handrail.harnesses.headless_run import HeadlessRun, repeated, spent_since
from handrail.harnesses.usage import Usage

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload


class Run(HeadlessRun):
    def arguments(self) -> list[str]:
        task = self.task
        self.before = (self._total() or 0) if task.resume else 0
        # Its stream names the session only at the end, which a run that is cut short never sees.
        self.session = task.resume or str(uuid.uuid4())
        if not task.read_only:  # `--trust-folder` cannot be used with a resumed session
            self.env["GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS"] = "true"
        denied = ["--deny-tool", "write", "--deny-tool", "shell", "--deny-tool", "url"]
        return [
            *("--output-format", "json", "--allow-all-tools", "--no-ask-user"),
            *([*denied, "--available-tools=view,grep,glob,rg"] if task.read_only else []),
            *repeated("--add-dir", task.also_read),
            *repeated("--model", [task.model]),
            f"--{'resume' if task.resume else 'session-id'}={self.session}",
        ]

    def _total(self) -> int | None:
        return transcript.usage(transcript.path_of(self.session or "")).tokens

    def read(self, line: Payload) -> None:
        kind, data = line.get("type"), part(line, "data")
        if kind == "assistant.message" and "agentId" not in line:
            self.error = ""
            self.note_reply(text(data, "content"))
        elif kind == "tool.execution_start":
            self.note_tool(text(data, "toolName"), data.get("arguments"))
        elif kind == "session.error":
            self.error = f"{data.get('statusCode', '')} {text(data, 'message')}".strip()

    def usage(self) -> Usage:
        return spent_since(self.before, self._total())
