"""Codex's transcripts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from handrail.harnesses import transcripts
from handrail.harnesses.adapter import part
from handrail.harnesses.model import Content, blocks, user_content
from handrail.harnesses.usage import Usage

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload


def usage(transcript: str) -> Usage:
    for record in transcripts.newest_first(transcript, '"token_count"'):
        if spent := part(record, "payload", "info", "total_token_usage"):
            return Usage(transcripts.total([spent], "input_tokens", "output_tokens"))
    return Usage()


def contents(record: Payload) -> Iterator[Content]:
    item = part(record, "payload") if record.get("type") == "response_item" else {}
    yield "tool calls", item.get("arguments") or item.get("input")
    yield "tool results", item.get("output")
    yield "thinking", item.get("summary")
    for block in blocks(item.get("content")):
        if item.get("role") == "user":
            yield user_content(block.get("text"))
        elif item.get("role") == "assistant":
            yield "replies", block.get("text")
        else:
            yield "instructions and context", block.get("text")
