"""Copilot CLI's transcripts."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from handrail.harnesses import transcripts
from handrail.harnesses.adapter import part, text
from handrail.harnesses.model import Content
from handrail.harnesses.usage import Usage

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload


def path_of(session: str) -> str:
    home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    return f"{home}/session-state/{session}/events.jsonl"


def usage(transcript: str) -> Usage:
    records = transcripts.oldest_first(transcript, '"session.usage_record"')
    calls = [part(record, "data", "usage") for record in records]
    return Usage(transcripts.total(calls, "inputTokens", "outputTokens"))


def contents(record: Payload) -> Iterator[Content]:
    kind, data = text(record, "type"), part(record, "data")
    if kind == "system.message":
        yield "instructions and context", data.get("content")
    elif kind == "user.message":
        yield "prompts", data.get("content")
    elif kind == "assistant.message":
        yield "replies", data.get("content")
    elif kind.startswith("tool."):
        yield "tool calls", data.get("arguments")
        yield "tool results", part(data, "result").get("content")
