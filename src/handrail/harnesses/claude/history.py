"""Claude Code's earlier sessions."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from handrail.harnesses import history, transcripts
from handrail.harnesses.adapter import part, text
from handrail.harnesses.claude.config import HARNESS
from handrail.harnesses.claude.hook import ADAPTER
from handrail.harnesses.history import Clone, Skipped, Step, Transcript
from handrail.harnesses.model import blocks

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload

_BOOKKEEPING = {
    *("agent-name", "ai-title", "attachment", "custom-title", "file-history-snapshot", "mode"),
    *("last-prompt", "permission-mode", "pr-link", "progress", "queue-operation", "summary"),
    *("system", "tag", "tools-used", "atis-latch", "call-started", "cost-state"),
}
_NOT_PROMPTS = ("<command-name>", "<local-command-", "<bash-", "[Request interrupted by user")
_ONLY_LOOK = ("Read", "Grep", "Glob")


def find(clone: Clone, skipped: Skipped) -> Iterator[Transcript]:
    # A project folder's name does not tell `shop-old` from `shop/old`, so the records decide.
    for path in history.files_in(HARNESS.instructions, ".claude/projects", "*/*.jsonl"):
        first = history.first_with(path, "cwd", skipped)
        if clone.worktree_of(folder := text(first, "cwd")) and not first.get("isSidechain"):
            session = os.path.basename(path).removesuffix(".jsonl")
            steps = partial(_steps, folder)
            yield from history.in_file("claude", session, path, history.time_of(first), steps)


def _steps(project: str, path: str, skipped: Skipped) -> Iterator[Step]:
    """Subagents have files of their own. Their work is the session's, and their words are not."""
    others = transcripts.beside(f"{path.removesuffix('.jsonl')}/subagents", ".jsonl")
    done = (step for other in others for step in _of_file(project, other, skipped))
    delegated = [step for step in done if step.event.edits or step.event.command]
    delegated.sort(key=lambda step: step.time or 0, reverse=True)
    for step in _of_file(project, path, skipped):
        while delegated and (delegated[-1].time or 0) < (step.time or 0):
            yield delegated.pop()
        yield step
    yield from reversed(delegated)


def _of_file(project: str, path: str, skipped: Skipped) -> Iterator[Step]:
    waiting: dict[str, Payload] = {}
    for record in history.records(path, skipped):
        kind = text(record, "type")
        if kind == "assistant":
            yield from _assistant(record, waiting)
        elif kind == "user":
            content = blocks(part(record, "message").get("content"))
            if results := [block for block in content if block.get("type") == "tool_result"]:
                yield from _results(record, results, waiting, project)
            else:
                yield from _prompt(record, content, project)
        elif kind == "attachment" and text(record.get(kind), "type") == "queued_command":
            yield from _prompt(record, record[kind].get("prompt"), project)
        elif kind not in _BOOKKEEPING and not kind.startswith("api-request"):
            skipped.unknown += 1


def _assistant(record: Payload, waiting: dict[str, Payload]) -> Iterator[Step]:
    message, is_main = part(record, "message"), not record.get("isSidechain")
    if message.get("model") == "<synthetic>":  # an API error, or a filler
        return
    for block in blocks(message.get("content")):
        if block.get("type") == "tool_use":
            if block.get("name") not in _ONLY_LOOK:
                waiting[text(block, "id")] = block
            if is_main:
                yield history.TOOL_USE
        elif is_main and (said := text(block, "text")):
            yield history.reply(history.time_of(record), said)


def _results(
    record: Payload, results: list[Payload], waiting: dict[str, Payload], project: str
) -> Iterator[Step]:
    for result in results:
        if not (call := waiting.pop(text(result, "tool_use_id"), None)):
            continue
        shown = "\n".join(history.texts(result.get("content")))
        payload = {
            "cwd": text(record, "cwd") or project,
            "tool_name": call.get("name"),
            "tool_input": call.get("input"),
        }
        if result.get("is_error"):
            payload["error"] = shown
        else:
            details = part(record, "toolUseResult")
            payload["tool_response"] = details | {"stdout": shown, "stderr": ""}
        if event := ADAPTER.parse("after_tool", payload):
            yield Step(history.time_of(record), event)


def _prompt(record: Payload, content: object, project: str) -> Iterator[Step]:
    typed = [said for said in history.texts(content) if not said.startswith("<system-reminder>")]
    words = "\n".join(typed)
    if words.startswith("<command-message>"):  # the person typed `/name arguments`
        words = " ".join(re.findall(r"(?s)<command-(?:name|args)>(.*?)</command-", words))
    event = ADAPTER.parse("prompt", {"cwd": project, "prompt": words})
    if event and not record.get("isSidechain"):
        is_made_up = record.get("isMeta") or record.get("isCompactSummary")
        event.synthetic |= bool(is_made_up) or words.startswith(_NOT_PROMPTS)
        origin = text(record, "uuid") + text(record, "timestamp")
        yield Step(history.time_of(record), event, origin, text(record, "gitBranch"))
