"""`handrail-hook EVENT --harness ID`: payload in, reply out. Nothing here may block an agent.

Hot path.
"""

from __future__ import annotations

import os
import sys
import time

from handrail.core import fastjson, files
from handrail.core.errors import Refused
from handrail.harnesses import registry
from handrail.harnesses.adapter import text
from handrail.harnesses.events import Verdict
from handrail.hook import claims, pipeline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload, Reply
    from handrail.harnesses.events import Event, EventKind

PAYLOAD_LIMIT = 32 * 1024 * 1024
_USUAL_BYTES = 32 * 1024
USAGE = "usage: handrail-hook EVENT --harness ID [--scope SCOPE] < PAYLOAD"
_MARGIN_SECONDS = 20
_CALL_IDS = ("tool_use_id", "prompt_id", "turn_id")


def run() -> None:
    """Answer, then exit without the interpreter's teardown, which every call would pay for."""
    status = main(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def main(argv: list[str]) -> int:
    if sys.getfilesystemencoding() != "utf-8":
        from handrail.core import utf8

        utf8.restart()
    out, sys.stdout = sys.stdout, sys.stderr  # a stray print would spoil the reply
    try:
        reply = _answer(argv)
    except Exception as error:
        pipeline.note_failure(None, " ".join(argv), error)
        reply = {}
    finally:
        sys.stdout = out
    if isinstance(reply, str):
        sys.stderr.write(reply + "\n")
        return 2
    out.write(fastjson.dumps(reply) + "\n")
    return 0


def _arguments(argv: list[str]) -> tuple[EventKind, str, str]:
    """The event, and the harness and the scope of the entry."""
    words = [word for argument in argv for word in argument.split("=") if word != "--json"]
    scope = "project"
    if words[3:4] == ["--scope"] and len(words) == 5:
        words, scope = words[:3], words[4]
    if len(words) != 3 or "--harness" not in words[:2]:
        raise ValueError(USAGE)
    at = words.index("--harness")
    return registry.kind_of(words[0 if at else 2]), words[at + 1], scope


def _payload(kind: EventKind) -> tuple[Payload, bool]:
    """Also whether it had to be shortened."""
    data = sys.stdin.buffer.read(_USUAL_BYTES)  # a read first sets aside all that it may need
    if len(data) == _USUAL_BYTES:
        data += sys.stdin.buffer.read(PAYLOAD_LIMIT + 1 - len(data))
    is_oversized = len(data) > PAYLOAD_LIMIT
    if is_oversized:
        if kind != "before_tool":
            raise ValueError(f"the payload is larger than {PAYLOAD_LIMIT} bytes")
        from handrail.hook import oversized

        data = oversized.shorten(data, sys.stdin.buffer, PAYLOAD_LIMIT)
    payload = fastjson.loads(data.decode(errors="replace").lstrip("\ufeff").strip() or "{}")
    if not isinstance(payload, dict):
        raise ValueError("the payload is not a JSON object")
    return payload, is_oversized


def _answer(argv: list[str]) -> Reply:
    started = time.monotonic()
    kind, named, scope = _arguments(argv)
    payload, is_oversized = _payload(kind)
    if "handrail_trial" in payload:
        return _answer_trial()
    harness = registry.sender(named, payload)
    adapter = registry.adapter(harness)
    event = adapter.parse(kind, payload)
    if event is None:
        return {}
    try:
        if not pipeline.locate(event, is_user_level=scope in ("user", "plugin")):
            return {}
    except Refused as error:  # any repository may be on a `leave-out` that cannot be read
        said = Verdict(notice=f"Handrail's user-level hooks are off: {error.message} {error.hint}")
        return adapter.encode(event, said) if event.kind == "session_start" else {}
    if harness != named and scope == "project" and _has_own_entries(event, adapter.own_file):
        return {}
    if not claims.take(event, f"{named}:{scope}", text(payload, *_CALL_IDS)):
        return {}
    refusal = None
    if is_oversized:
        from handrail.hook import oversized

        refusal = oversized.prepare(event)
    limit = _seconds_allowed(event, named)
    event.deadline = started + limit - min(_MARGIN_SECONDS, limit / 2)
    verdict = refusal or pipeline.run(event, adapter)
    if verdict.deny and adapter.denies_as_lender:
        return registry.adapter(named).encode(event, verdict)
    return adapter.encode(event, verdict)


def _answer_trial() -> Reply:
    """For `init` and `doctor`, which ask whether the hook starts and finds its libraries."""
    from handrail.core import config, version  # noqa: F401

    return {"handrail": version.VERSION}


def _has_own_entries(event: Event, file: str) -> bool:
    return bool(file) and b"handrail" in (files.read_bytes(event.repo.path(file)) or b"")


def _seconds_allowed(event: Event, named: str) -> float:
    """A stop hook that times out releases the agent, so that one's real limit is looked up."""
    if event.kind != "stop":
        return 600 if event.kind in ("prompt", "before_tool") else 60
    harness = registry.config(named)
    assert harness.hooks  # it has an adapter
    folders = {event.repo.root, event.project or os.getcwd()}
    paths = [os.path.join(folder, file) for folder in folders for file in harness.hooks.files]
    if harness.user_hooks:
        paths.append(harness.user_path(harness.user_hooks))
    return harness.hooks.stop_seconds(paths)
