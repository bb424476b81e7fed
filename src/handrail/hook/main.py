"""`handrail-hook EVENT --harness ID`: payload in, reply out. Nothing here may block an agent."""

from __future__ import annotations

import sys

from handrail.core import fastjson
from handrail.harnesses import registry
from handrail.hook import pipeline

PAYLOAD_LIMIT = 32 * 1024 * 1024


def main(argv: list[str]) -> int:
    try:
        return _answer(argv)
    except Exception as error:
        pipeline.note_failure(None, " ".join(argv), error)
        return 0


def _answer(argv: list[str]) -> int:
    words = [word for argument in argv for word in argument.split("=") if word != "--json"]
    at = words.index("--harness")
    harness, (name,) = words[at + 1], words[:at] + words[at + 2 :]
    data = sys.stdin.buffer.read(PAYLOAD_LIMIT + 1)
    if len(data) > PAYLOAD_LIMIT:
        raise ValueError(f"the payload is larger than {PAYLOAD_LIMIT} bytes")
    payload = fastjson.loads(data.decode("utf-8-sig", "replace").strip() or "{}")
    adapter = registry.adapter(harness)
    event = adapter.parse(registry.EVENTS[name], payload)
    sys.stdout.write(fastjson.dumps(adapter.encode(event, pipeline.run(event))) + "\n")
    return 0
