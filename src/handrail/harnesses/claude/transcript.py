"""Claude Code's transcripts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from handrail.harnesses import transcripts
from handrail.harnesses.adapter import part, text
from handrail.harnesses.model import Content, blocks, user_content
from handrail.harnesses.usage import Usage

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload


def usage(transcript: str) -> Usage:
    subagents = transcripts.beside(f"{transcript.removesuffix('.jsonl')}/subagents", ".jsonl")
    by_message = {  # a message is written once for each of its blocks
        text(record.get("message"), "id"): part(record, "message", "usage")
        for path in (transcript, *subagents)
        for record in transcripts.oldest_first(path, '"output_tokens"')
        if record.get("type") == "assistant"
    }
    cache = ("cache_creation_input_tokens", "cache_read_input_tokens")
    return Usage(transcripts.total(by_message.values(), "input_tokens", "output_tokens", *cache))


def contents(record: Payload) -> Iterator[Content]:
    attached = record.get("attachment")
    if attached and text(attached, "type") not in ("hook_success", "prompt_snapshot"):
        yield "instructions and context", record.get("rendered") or attached
    # Records of other types repeat whole requests.
    if record.get("type") not in ("user", "assistant"):
        return
    for block in blocks(part(record, "message").get("content")):
        said = block.get("text")
        yield user_content(said) if record["type"] == "user" else ("replies", said)
        yield "thinking", block.get("thinking")
        yield "tool calls", block.get("input")
        yield "tool results", block.get("content")
