"""A protected file as it was, and the command that puts it back. A sandbox may only read .git."""

import io
import os
import shlex

from handrail.core import file_digests, files, git, snapshots
from handrail.core.file_digests import ALTERNATES
from handrail.core.repo import Repo
from handrail.formatting import meaning
from handrail.goals import store
from handrail.goals.model import Run


def command(repo: Repo, run: Run, path: str) -> str:
    """To be run from the root. Empty for a section of a file, and when no exact copy is known.

    The snapshot of the goal's start serves for content that was never committed.
    """
    baseline = store.baseline(repo, run)["protected"]
    if path not in baseline:
        return f"rm {_word(path)}" if os.path.lexists(repo.path(path)) else ""
    for revision, objects in _sources(repo, run).items():
        name, env = f"{revision}:{path}", {ALTERNATES: objects} if objects else {}
        for verb, filters in (("show", False), ("cat-file --filters", True)):
            if file_digests.of_blob(repo.root, name, objects, filters=filters) != baseline[path][0]:
                continue
            entry = git.text(repo, "--literal-pathspecs", "ls-tree", revision, "--", path, env=env)
            setting = f"{ALTERNATES}={shlex.quote(objects)} " if objects else ""
            printer = f"{setting}git {verb} {shlex.quote(name)}"
            return _writing(repo, path, printer, executable=entry.startswith(snapshots.EXECUTABLE))
    return ""


def only_reformatted(repo: Repo, run: Run, digests: dict[str, str]) -> set[str]:
    """The paths whose content differs only in layout from that with the given digest."""
    sources, found = _sources(repo, run), set()
    for path, digest in digests.items():
        full = repo.path(path)
        if os.path.islink(full) or not os.path.isfile(full) or not os.access(full, os.R_OK):
            continue
        if os.path.getsize(full) > meaning.MOST_BYTES:
            continue
        for revision, objects in reversed(sources.items()):
            then = git.blob(repo, f"{revision}:{path}", {ALTERNATES: objects} if objects else {})
            if then is not None and file_digests.of_stream(io.BytesIO(then)) == digest:
                if meaning.same(path, then, files.read_bytes(full) or b""):
                    found.add(path)
                break
    return found


def _sources(repo: Repo, run: Run) -> dict[str, str]:
    """The revisions that may hold a file as it was, each with any folder for its objects."""
    sources = {(run["base"]["commit"] or "HEAD")[:12]: "", "HEAD": ""}
    if start := snapshots.load(store.start_folder(repo, run)):
        sources[start.tree[:12]] = snapshots.env(repo, start)["GIT_OBJECT_DIRECTORY"]
    return sources


def _writing(repo: Repo, path: str, printer: str, *, executable: bool) -> str:
    full, steps = repo.path(path), []
    if os.path.islink(full):  # or the text would go where the link leads
        steps.append(f"rm {_word(path)}")
    if not os.path.isdir(os.path.dirname(full)):
        steps.append(f"mkdir -p {_word(os.path.dirname(path))}")
    steps.append(f"{printer} > {_word(path)}")
    if executable and (os.path.islink(full) or not os.access(full, os.X_OK)):
        steps.append(f"chmod +x {_word(path)}")
    return " && ".join(steps)


def _word(path: str) -> str:
    return shlex.quote(f"./{path}" if path.startswith("-") else path)
