"""What an agent is told before it edits a governed file, and the ledger's list of such files."""

from __future__ import annotations

import os

from handrail.core import files, state, strings
from handrail.core.repo import Repo
from handrail.harnesses.events import Verdict
from handrail.ledger import governed
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.memory.decisions.code import Locator
from handrail.memory.note import DECISION_KINDS, Note
from handrail.memory.notes import Notes, binding

_SHOWN = 3
_REMEMBERED_SHOWN = 10


def refresh(ledger: Ledger, *, settle: bool = False) -> None:
    """List the paths that writing an entry did not: other tools' entries, and renamed files."""
    if not ledger.repo:
        return
    with Records(ledger) as records:
        if settle:
            records.settle()
        locator = Locator(ledger.repo, records)
        named = locator.named(governing=True)
        moved = [path for path in locator.moves(named).values() if path.isprintable()]
        governed.add(ledger.folder, named + moved)


def tell(repo: Repo, ledger: Ledger, visits: dict[str, str], memo: str) -> Verdict | None:
    """`visits` holds each path under the key by which the `memo` file remembers it."""
    lines = []
    # Under a lock, since a harness may make several edits at once.
    lock = files.Lock(os.path.join(os.path.dirname(memo), ".lock"))
    with lock, Notes(repo, ledger, thorough=False) as notes:
        told: dict[str, list[str]] = state.load_shaped(memo, {"paths": [], "ids": []})
        for visit, path in visits.items():
            if visit in told["paths"]:
                continue
            found = binding(notes.for_path(path, kinds=DECISION_KINDS))
            found = [note for note in found if note.reference not in told["ids"]]
            shown = _most_pressing(found)
            lines += _lines(path, shown, len(found) - len(shown))
            told["paths"].append(visit)
            told["ids"] += [note.reference for note in shown]
        state.save_cache(memo, told)
    return Verdict(context="\n".join(lines)) if lines else None


def not_indexed(paths: list[str]) -> Verdict:
    name = strings.one_line(paths[0])
    return Verdict(
        context=f"Handrail: something is on record for {name}, and is still being indexed."
        f" `handrail why {name}` waits for it."
    )


def _most_pressing(found: list[Note]) -> list[Note]:
    """What was remembered for the path is told nowhere else, so it takes no decision's place."""
    remembered = sorted((n for n in found if n.remembered), key=lambda n: n.author != "human")
    others = [note for note in found if not note.remembered]
    others.sort(key=lambda note: "blocking" not in note.details.get("enforcement", ()))
    return remembered[:_REMEMBERED_SHOWN] + others[:_SHOWN]


def _lines(path: str, shown: list[Note], more: int) -> list[str]:
    name, lines = strings.one_line(path), []
    if settled := [note for note in shown if not note.rivals]:
        lines.append(f"Handrail: on record for {name} (keep to it, or record what supersedes it):")
        lines += [line for note in settled for line in _described(note)]
    if disputed := [note for note in shown if note.rivals]:
        lines.append(f"Handrail: decisions for {name} conflict (ask the owner which holds):")
        lines += [line for note in disputed for line in _described(note)]
    return lines + ([f"- {more} more: handrail why {name}"] if more else [])


def _described(note: Note) -> list[str]:
    labels = {"ledger": f"{note.kind} {strings.one_line(note.id, 60)}", "adr": note.id}
    lines = [f"- {labels.get(note.store, note.kind)}: {note.summary()}"]
    if note.rejected:
        options = [strings.one_line(option, 100) for option in note.rejected]
        lines.append(f"  rejected: {strings.one_line('; '.join(options), 400)}")
    if note.store != "ledger":
        lines.append(f"  in full: {strings.one_line(note.source)}")
    return lines
