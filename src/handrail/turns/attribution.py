"""Which of the changes between two trees are a turn's own."""

from collections import Counter
from typing import NamedTuple

from handrail.core import git_diff, snapshot_store
from handrail.core.record_places import LeftOut
from handrail.core.repo import Repo
from handrail.ledger.kinds.turn_changes import ChangedFileData
from handrail.ledger.writer import Ledger
from handrail.secrets import detector
from handrail.turns import head_moves, line_hashes
from handrail.turns.changes import calls_since, differences
from handrail.turns.head_moves import Move
from handrail.turns.line_hashes import FileChange
from handrail.turns.store import TurnState

MOST_FILES = 200
MOST_LINES = 8000
_MOST_MOVES = 12


class Span(NamedTuple):
    """The time from a turn's saved state to the snapshot `after`."""

    repo: Repo
    ledger: Ledger
    start: TurnState
    after: str

    @property
    def before(self) -> str:
        return self.start["snapshot"]

    def comparison(self, old: str, new: str) -> git_diff.Comparison:
        return git_diff.between(old, new, snapshot_store.env(self.repo))

    def changes(self, old: str, new: str, paths: list[str]) -> list[FileChange]:
        return line_hashes.changes(self.repo, self.comparison(old, new), paths, MOST_LINES)

    def edited_by(self, session: str) -> set[str]:
        """The paths that a session's edit tools named in this time."""
        return calls_since(self.ledger, session, self.start["at"]).edited


def files_of(span: Span, others: list[str], doubt: str) -> tuple[list[ChangedFileData], list[str]]:
    """The `files` of a `turn_change` record, within the limits, and all the turn's paths.

    `others` are the sessions that overlapped it. `doubt` applies to what no edit tool named.
    """
    left_out, found = LeftOut(span.repo), differences(span.repo, span.before, span.after)
    paths = [each.path for each in found if each.path not in left_out]
    needs_tools = bool(others or doubt or paths[MOST_FILES:])
    own = span.edited_by(span.ledger.actor.session) if needs_tools else set()
    theirs = {path for session in others for path in span.edited_by(session)}
    paths = sorted(set(paths) - (theirs - own), key=lambda path: (path not in own, path))
    if not (shown := paths[:MOST_FILES]):
        return [], []
    changes = span.changes(span.before, span.after, shown)
    moves = head_moves.since(span.repo, span.start["reflog"], span.start["head"])
    if len(moves) > _MOST_MOVES or not all(move.reason for move in moves):
        doubt, moves = "moved", []
    if moves:
        changes = _without_arrivals(span, changes, moves, shown)
        shown_now = {name for change in changes for name in (change.path, change.renamed_from)}
        paths = [path for path in shown if path in shown_now] + paths[MOST_FILES:]
    if others:
        doubt = "overlap"
    entries, room = [], MOST_LINES
    for change in sorted(changes, key=FileChange.size):
        entry = _entry(change)
        if doubt and (change.path not in own or change.path in theirs):
            entry["doubt"] = doubt
        if change.size() > room or detector.is_sensitive_path(change.path):
            entry["hunks"] = entry["removed"] = None
        else:
            room -= change.size()
            if change.runs and room >= MOST_LINES // 2:  # a record has room for no more
                entry["runs"] = " ".join(change.runs)
        entries.append(entry)
    renamed = {change.renamed_from for change in changes}
    return sorted(entries, key=lambda e: e["path"]), [p for p in paths if p not in renamed]


def _entry(change: FileChange) -> ChangedFileData:
    """Empty fields are left out, to keep the record small."""
    entry: ChangedFileData = {"path": change.path}
    if change.renamed_from:
        entry["from"] = change.renamed_from
    if change.deleted:
        entry["deleted"] = True
    if change.blob:
        entry["blob"] = change.blob[:12]
    if added := sum(1 for _ in change.added()):
        entry["added"] = added
    if change.hunks:
        entry["hunks"] = [(start, " ".join(marks)) for start, marks in change.hunks]
    if change.removed and not change.deleted:
        entry["removed"] = " ".join(change.removed)
    return entry


def _without_arrivals(
    span: Span, changes: list[FileChange], moves: list[Move], paths: list[str]
) -> list[FileChange]:
    """Leave out what a pull, merge, checkout or reset brought in, unless this turn committed it."""
    arrived: dict[str, Counter[str]] = {}
    blobs: set[tuple[str, str]] = set()
    committed: list[FileChange] = []
    if all(move.is_commit for move in moves):
        return changes
    for move in moves:
        if move.old == move.new or move.is_replay:
            continue
        moved = span.changes(move.old if move.old.strip("0") else span.before, move.new, paths)
        if move.is_commit:
            committed += moved
            continue
        for change in moved:
            arrived[change.path] = arrived.get(change.path, Counter()) | Counter(change.added())
            blobs.add((change.path, change.blob))
    for change in committed:
        arrived[change.path] = arrived.get(change.path, Counter()) - Counter(change.added())
        blobs.discard((change.path, change.blob))
    kept = []
    for change in changes:
        foreign = arrived.get(change.path, Counter())
        for _, marks in change.hunks:
            marks[:] = [line_hashes.KEPT + mark if mark in foreign else mark for mark in marks]
        if any(change.added()) or not (foreign or (change.path, change.blob) in blobs):
            kept.append(change)
    return kept
