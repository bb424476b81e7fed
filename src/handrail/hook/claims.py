"""Counting an event once, when several entries pass it on: the project's, the user's, a plugin's.

No file tells which of them a harness really runs, so none gives way in advance. The first to
arrive takes the event and leaves a note, and each of the others may pass over it once. The same
event from the same entry is therefore a new one.

Hot path.
"""

from __future__ import annotations

import fcntl
import os

from handrail.core import files, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.events import Event

_FOLDER = "claims"
_KEPT = 64
_PRIME = 2**61 - 1


def take(event: Event, entry: str, call: str) -> bool:
    """False when another entry has taken this event. `call` is the harness's id for it, if any."""
    key = _key(event, call)
    path = event.repo.worktree_state(_FOLDER, files.safe_name(event.session))
    try:
        descriptor = files.open_private(path, os.O_RDWR)
    except OSError:  # twice is better than never
        return True
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        stored = os.read(descriptor, 16384)
        notes = stored.decode(errors="replace").rstrip().splitlines()
        taken = [at for at, note in enumerate(notes) if key in note and entry not in note.split()]
        if taken:
            notes[taken[0]] += f" {entry}"
        else:
            # Each turn starts afresh, since an entry that fired in the last one may be gone.
            is_new_turn = event.kind in ("session_start", "prompt") and not event.subagent
            notes = [*([] if is_new_turn else notes[-_KEPT:]), f"{key} {entry}"]
        data = "\n".join(notes).encode()
        os.pwrite(descriptor, data.ljust(len(stored)), 0)  # truncating would wait for the disk
        if not stored:
            state.forget_old(os.path.dirname(path), days=7)
    except OSError:
        return True
    finally:
        os.close(descriptor)
    return not taken


def _key(event: Event, call: str) -> str:
    """From the parsed event, since a borrowed entry gets another payload for the same one."""
    edits = [(edit.given, edit.content, edit.replacements) for edit in event.edits]
    where = (event.harness, event.subagent, event.project, event.cwd)
    what = (event.kind, event.source, event.prompt, event.command, event.read_path, event.sent)
    # A remainder is checksum enough, and spares loading a library.
    return f"{int.from_bytes(ascii((call, where, what, edits)).encode()) % _PRIME:016x}"
