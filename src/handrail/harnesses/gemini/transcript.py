"""Gemini CLI's transcripts."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from handrail.harnesses import transcripts
from handrail.harnesses.adapter import text
from handrail.harnesses.model import Content, blocks, user_content
from handrail.harnesses.usage import Usage

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload


def usage(transcript: str, session: str) -> Usage:
    folder = os.path.dirname(transcript)
    resumed = transcripts.beside(folder, f"-{session[:8]}.jsonl")
    subagents = transcripts.beside(os.path.join(folder, session), ".jsonl") if session else []
    by_message = {  # a message is written again as it grows
        record.get("id"): record["tokens"]
        for path in {transcript, *resumed, *subagents}
        for record in transcripts.oldest_first(path, '"tokens"')
        if isinstance(record.get("tokens"), dict)
    }
    return Usage(transcripts.total(by_message.values(), "total"))


def whole_usage(transcript: str) -> Usage:
    """The same, for the session that the transcript's header names."""
    return usage(transcript, text(next(transcripts.oldest_first(transcript, ""), {}), "sessionId"))


def contents(record: Payload) -> Iterator[Content]:
    for block in blocks(record.get("content")):
        said = block.get("text")
        yield user_content(said) if record.get("type") == "user" else ("replies", said)
    yield "thinking", record.get("thoughts")
    for call in blocks(record.get("toolCalls")):
        yield "tool calls", call.get("args")
        yield "tool results", call.get("result")
