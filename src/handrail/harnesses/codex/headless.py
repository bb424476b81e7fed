"""Running Codex unattended."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from handrail.core import repo
from handrail.harnesses import transcripts
from handrail.harnesses.adapter import part, text
from handrail.harnesses.codex import config, transcript
from handrail.harnesses.headless_run import HeadlessRun, repeated, spent_since
from handrail.harnesses.usage import Usage

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload


class Run(HeadlessRun):
    def arguments(self) -> list[str]:
        task = self.task
        self.before = self._total() if task.resume else 0
        settings = ['approval_policy="never"']
        if not task.read_only and (here := repo.find(task.cwd)):
            folders = dict.fromkeys((here.root, config.main_checkout(here)), "trusted")
            settings.append(f"projects={self._table('trust_level', folders)}")
            hashes = config.approval_hashes(here)
            settings.append(f"hooks.state={self._table('trusted_hash', hashes)}")
        return [
            *("exec", "--json", "--skip-git-repo-check"),
            *("--sandbox", "read-only" if task.read_only else "workspace-write"),
            *repeated("-c", settings),
            *repeated("--model", [task.model]),
            *repeated("resume", [task.resume]),
            "-",
        ]

    @staticmethod
    def _table(key: str, values: dict[str, str]) -> str:
        rows = [f'{json.dumps(n, ensure_ascii=False)}={{{key}="{v}"}}' for n, v in values.items()]
        return f"{{{','.join(rows)}}}"

    def _total(self) -> int | None:
        path = self.session and config.TRANSCRIPTS.find(config.INSTRUCTIONS, self.session)
        return (transcript.usage(path).tokens or 0) if path else None

    def read(self, line: Payload) -> None:
        kind, item = line.get("type"), part(line, "item")
        self.session = text(line, "thread_id") or self.session
        if kind == "item.started" and item.get("type") == "command_execution":
            self.progress(f"$ {text(item, 'command')}")
        elif kind == "item.completed" and item.get("type") == "file_change":
            self.note_tool("edit", next(iter(item.get("changes", [])), {}))
        elif kind == "item.completed" and item.get("type") == "agent_message":
            self.note_reply(text(item, "text"))
        elif kind in ("error", "turn.failed"):
            self.error = text(line.get("error") or line, "message")
        elif kind == "turn.completed":
            self.error = ""
            self.spent.tokens = transcripts.total([line["usage"]], "input_tokens", "output_tokens")

    def usage(self) -> Usage:
        return spent_since(self.before, self.spent.tokens or self._total())
