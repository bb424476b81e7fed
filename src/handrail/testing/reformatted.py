"""Passes on content that a formatter, often the commit hook's, has changed since.

Such a pass is no pass on the present bytes, and backs no gate or goal. It is still worth telling.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from handrail.core import clock, git, snapshot_store, tree
from handrail.core.errors import NotReady
from handrail.core.record_places import LeftOut
from handrail.core.repo import Repo
from handrail.ledger import citations
from handrail.ledger.kinds import check_runs
from handrail.ledger.kinds.check_runs import CheckRun
from handrail.ledger.schema import CodeReference

if TYPE_CHECKING:  # a hook that only records a run is spared SQLite
    from handrail.ledger.records import Records

_MOST_FILES = 100
_LARGEST = 1024 * 1024
_RUNS_READ = 200
_TREES_TRIED = 5


def uncommitted(repo: Repo) -> list[CodeReference]:
    """The blob id of each changed or new file. Git gets that blob when the file is staged."""
    flags = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules")
    status = git.maybe(repo, "--no-optional-locks", "status", *flags, "--branch") or ""
    left_out = LeftOut(repo)
    named = [entry[3:] for entry in status.split("\0")[1:] if entry[3:].isprintable()]
    paths = [path for path in named if path not in left_out and _is_small(repo.path(path))]
    if not 0 < len(paths) <= _MOST_FILES:
        return []
    blobs = (git.maybe(repo, "hash-object", "--", *paths) or "").split()
    return [{"path": path, "blob": blob} for path, blob in zip(paths, blobs, strict=False)]


def _is_small(path: str) -> bool:
    return os.path.isfile(path) and not os.path.islink(path) and os.path.getsize(path) <= _LARGEST


def passes_before(repo: Repo, records: Records, revision: str) -> list[CheckRun]:
    """The passes on content that differs from a commit's, or a tree's, in layout alone."""
    committed = git.maybe(repo, "log", "-1", "--format=%cI", f"{revision}^{{commit}}", "--")
    until = clock.iso((clock.parse_iso(committed) or 0) + 1000) if committed else None
    try:
        runs = check_runs.find(records, until=until, limit=_RUNS_READ)
    except NotReady:  # such a pass is only ever mentioned, and decides nothing
        return []
    latest = {(run.tree, run.key): run for run in reversed(runs)}
    passes = [run for run in runs if run.passed and latest[run.tree, run.key] is run]
    with_files = {run.tree: run for run in passes if run.stored.get("uncommitted")}
    for run in [*with_files.values()][:_TREES_TRIED]:
        if _differs_in_layout(repo, run, revision):
            return [each for each in passes if each.tree == run.tree]
    return []


def _differs_in_layout(repo: Repo, run: CheckRun, revision: str) -> bool:
    from handrail.formatting import meaning

    listed = citations.objects(run.stored, "uncommitted")
    then = {citations.text(file, "path"): citations.text(file, "blob") for file in listed}
    entries: dict[str, tuple[str, str]] = {}
    for entry in git.fields(repo, "--literal-pathspecs", "ls-tree", "-z", revision, "--", *then):
        (mode, _, blob), path = entry.partition("\t")[0].split(), entry.partition("\t")[2]
        if then[path] != blob:
            old = git.blob(repo, then[path])
            if old is None:  # it was never staged, but a turn's snapshot may hold it
                old = git.blob(repo, then[path], snapshot_store.env(repo))
            if old is None or not meaning.same(path, old, git.blob(repo, blob) or b""):
                return False
            entries[path] = (mode, then[path])
    return bool(entries) and tree.of_commit(repo, revision, entries) == run.tree
