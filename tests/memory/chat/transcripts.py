"""Transcripts in the shape that Claude Code writes."""

import json
import os
import re
import uuid
from pathlib import Path

from handrail.core import clock


class ClaudeTranscript:
    def __init__(self, cwd, session="s1", days_ago=1, records=()):
        self.cwd, self.session, self.records = str(cwd), session, list(records)
        self.time = clock.now_ms() - round(days_ago * 86_400_000)

    def add(self, kind, content, **fields):
        self.time += 1
        message = {"role": kind, "content": content}
        place = {"cwd": self.cwd, "gitBranch": "main", "isSidechain": False}
        stamp = {"uuid": str(uuid.uuid4()), "timestamp": clock.iso(self.time)}
        self.records.append({**place, "type": kind, "message": message, **stamp, **fields})
        return self

    def prompt(self, content, **fields):
        return self.add("user", content, **fields)

    def say(self, text):
        return self.add("assistant", [{"type": "text", "text": text}])

    def tool(self, name, arguments, output="", failed=False, details=None):
        id = f"toolu_{len(self.records)}"
        self.add("assistant", [{"type": "tool_use", "id": id, "name": name, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
        return self.add("user", [result], toolUseResult=details or {})

    def edit(self, path, failed=False):
        return self.tool("Edit", {"file_path": os.path.join(self.cwd, path)}, failed=failed)

    def shell(self, command, output, status=0):
        shown = f"Exit code {status}\n{output}" if status else output
        return self.tool("Bash", {"command": command}, shown, failed=bool(status))

    def save(self, *more_lines, folder=None):
        project = re.sub(r"[^A-Za-z0-9]", "-", self.cwd)
        path = Path(folder or Path.home() / ".claude", "projects", project, f"{self.session}.jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        named = (record | {"sessionId": self.session} for record in self.records)
        lines = [json.dumps(record, separators=(",", ":")) for record in named]
        path.write_text("\n".join([*lines, *more_lines]) + "\n")
        os.utime(path, (self.time / 1000,) * 2)
        return path
