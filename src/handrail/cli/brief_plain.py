"""`brief TASK`, which an agent waits for before each task, answered before click is loaded."""

from __future__ import annotations

import gc
import json
import sys
from typing import TYPE_CHECKING

from handrail.bench import advice
from handrail.core import progress, repo
from handrail.core.version import versioned

if TYPE_CHECKING:
    from handrail.orient.brief import Brief


def packet_for(task: str, budget: int | None = None) -> Brief:
    gc.disable()  # the process is about to end, and collections would be a tenth of its time
    from handrail.orient import brief

    here = repo.require()
    packet = brief.for_task(
        here, task, budget=budget, progress=progress.on_terminal, advice=advice.line(here)
    )
    gc.freeze()  # nor need the last collection look at any of this
    return packet


def answer(words: list[str], *, as_json: bool) -> int | None:
    """None leaves options, odd bytes and every failure to the full command line."""
    task = " ".join(words)
    if any(word.startswith("-") for word in words):
        return None
    try:
        task.encode()
        packet = packet_for(task)
        from handrail.orient import brief

        text = (
            json.dumps(versioned(packet), separators=(",", ":"))
            if as_json
            else brief.render(packet)
        )
        for warning in packet.get("warnings", ()):
            print(warning, file=sys.stderr)
        with open(1, "wb", closefd=False) as output:
            output.write(f"{text}\n".encode(errors="backslashreplace"))
    except KeyboardInterrupt:
        return 130
    except Exception:
        return None
    return 0
