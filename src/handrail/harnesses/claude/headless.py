"""Running Claude Code unattended."""

from __future__ import annotations

from typing import TYPE_CHECKING

from handrail.harnesses import transcripts
from handrail.harnesses.adapter import part, text
from handrail.harnesses.headless_run import HeadlessRun, repeated
from handrail.harnesses.usage import Usage

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload


class Run(HeadlessRun):
    def arguments(self) -> list[str]:
        task = self.task
        self.unsummed: dict[str, Payload] = {}
        mode = ["acceptEdits", "--allowedTools", "Bash"]
        if task.read_only:
            mode = ["dontAsk", "--tools", "Read,Grep,Glob", "--strict-mcp-config"]
        return [
            *("-p", "--output-format", "stream-json", "--verbose", "--permission-mode", *mode),
            *repeated("--add-dir", task.also_read),
            *repeated("--model", [task.model]),
            *repeated("--resume", [task.resume]),
        ]

    def read(self, line: Payload) -> None:
        self.session = text(line, "session_id") or self.session
        if line.get("type") == "assistant":
            message = part(line, "message")
            self.unsummed[text(message, "id")] = part(message, "usage")
            for block in message.get("content", []):
                if block.get("type") == "tool_use":
                    self.note_tool(block["name"], block.get("input"))
                else:
                    self.note_reply(text(block, "text"))
        elif line.get("type") == "result":
            self.reply = text(line, "result") or self.reply
            said = f"{line.get('api_error_status') or ''} {text(line, 'result')}".strip()
            why = said or " ".join(map(str, line.get("errors", []))) or text(line, "subtype")
            self.error = why if line.get("is_error") else ""
            # The other totals run on across resumes.
            for used in part(line, "model_usage_since_last_result").values():
                kinds = ("input", "output", "cacheReadInput", "cacheCreationInput")
                tokens = transcripts.total([used], *(f"{kind}Tokens" for kind in kinds))
                self.add_usage(tokens, used.get("costUSD"))
                self.unsummed.clear()

    def usage(self) -> Usage:
        kinds = ("input", "output", "cache_read_input", "cache_creation_input")
        more = transcripts.total(self.unsummed.values(), *(f"{kind}_tokens" for kind in kinds))
        tokens = self.spent.tokens if more is None else (self.spent.tokens or 0) + more
        return Usage(tokens, self.spent.cost)
