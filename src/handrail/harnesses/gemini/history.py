"""Gemini CLI's earlier sessions: JSON lines, or one JSON document in older versions."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from handrail.core import files
from handrail.harnesses import history
from handrail.harnesses.adapter import part, text
from handrail.harnesses.gemini.config import HARNESS
from handrail.harnesses.gemini.hook import ADAPTER
from handrail.harnesses.history import Clone, Skipped, Step, Transcript
from handrail.harnesses.model import blocks

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload

_NOTICES = ("info", "warning", "error")
_BOOKKEEPING = {"sessionId", "$set", "$patch", "$rewindTo"}
_CONTEXT = ("<session_context>", "<state_snapshot>", "Here is the user's editor context")
_ATTACHED = "\n--- Content from referenced files ---"


def find(clone: Clone, skipped: Skipped) -> Iterator[Transcript]:
    # Older versions name a project's folder by the hash of its path, and keep no `.project_root`.
    by_hash = {hashlib.sha256(os.fsencode(root)).hexdigest(): root for root in clone.roots}
    for path in history.files_in(HARNESS.instructions, ".gemini/tmp", "*/chats/session-*.json*"):
        home = os.path.dirname(os.path.dirname(path))
        project = _named_root(home) or by_hash.get(os.path.basename(home), "")
        if (project and not clone.worktree_of(project)) or not path.endswith((".json", ".jsonl")):
            continue
        header = next(_records(path, Skipped(unreadable=skipped.unreadable)), {})
        project = project or by_hash.get(text(header, "projectHash"), "")
        if project and header.get("kind") != "subagent":
            session, started = text(header, "sessionId"), history.time_of(header, "startTime")
            yield from history.in_file("gemini", session, path, started, partial(_steps, project))


def _named_root(folder: str) -> str:
    try:
        return os.fsdecode(files.read_bytes(os.path.join(folder, ".project_root")) or b"").strip()
    except OSError:
        return ""


def _records(path: str, skipped: Skipped) -> Iterator[Payload]:
    if path.endswith(".jsonl"):
        yield from history.records(path, skipped)
        return
    try:
        with open(path, "rb") as file:
            document = file.read(history.LONGEST_RECORD)
    except OSError:
        document = b""
    if header := history.decode(document, Skipped()):
        yield header
    else:
        skipped.unreadable.append(path)


def _steps(project: str, path: str, skipped: Skipped) -> Iterator[Step]:
    latest: dict[str, list[Step]] = {}  # a message is written again as it grows
    for record in _records(path, skipped):
        messages = [record]
        if _BOOKKEEPING & record.keys():
            messages = blocks((part(record, "$set") or record).get("messages"))
        for message in messages:
            if message.get("type") in ("user", "gemini"):
                latest[text(message, "id") or str(len(latest))] = [*_of(message, project)]
            elif message.get("type") not in _NOTICES:
                skipped.unknown += 1
    for steps in latest.values():
        yield from steps


def _of(message: Payload, project: str) -> Iterator[Step]:
    time = history.time_of(message)
    said = "".join(history.texts(message.get("displayContent") or message.get("content")))
    if message["type"] == "user":
        payload: Payload = {"cwd": project, "prompt": said.partition(_ATTACHED)[0]}
        if said and (event := ADAPTER.parse("prompt", payload)):
            event.synthetic |= said.startswith(_CONTEXT)
            yield Step(time, event, f"{text(message, 'id')}{time}")
        return
    yield history.reply(time, said)
    for call in blocks(message.get("toolCalls")):
        yield history.TOOL_USE
        answer = part(next(iter(blocks(call.get("result"))), {}), "functionResponse", "response")
        payload = {
            "cwd": project,
            "tool_name": call.get("name"),
            "tool_input": call.get("args"),
            "tool_response": {"llmContent": answer.get("output")},
        }
        if call.get("status") == "success" and (event := ADAPTER.parse("after_tool", payload)):
            yield Step(history.time_of(call) or time, event)
