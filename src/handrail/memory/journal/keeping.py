"""Private work items outlive `git clean -x`, and the linked worktree in which they were written.

Git deletes ignored files with a worktree, and asks nobody. So the clone keeps a copy of each
worktree's. The main checkout takes in those of a worktree that is gone, and `doctor` offers back
an item that is. Hot path.
"""

from __future__ import annotations

import os

from handrail.core import files
from handrail.core.paths import JOURNAL, WORK_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.core.repo import Repo

_COPIES = "journals"
_NAME_FILE = "journal-copy"
"""Holds the name of a worktree's copy. Git may give the worktree's own name to a later one."""
_WORK = f"{JOURNAL}/work"
_STAGING = files.TEMPORARY.format("copy")


def copy_out(repo: Repo) -> None:
    """Bring the copy up to date. Where a sandbox forbids that, the turn's stop hook does it."""
    if not (repo.git_dir and os.path.isdir(repo.path(_WORK))):
        return
    try:
        with files.Lock(repo.clone_state(f"{_COPIES}.lock")):
            _copy_out(repo)
    except OSError as error:
        if not files.is_forbidden(error):
            raise


def _copy_out(repo: Repo) -> None:
    from handrail.core import git

    if is_linked(repo) and not _name(repo):
        files.write_atomic(repo.worktree_state(_NAME_FILE), os.urandom(8).hex().encode())
    copy, work = _copy_of(repo), repo.path(_WORK)
    listed = git.fields(repo, "ls-files", "-zoi", "--exclude-standard", "--", _WORK)
    private = {path.removeprefix(f"{_WORK}/") for path in listed}.intersection(_files_in(work))
    held = set(_files_in(copy))
    try:
        for key in sorted(private):  # each item's .gitignore comes first
            if _version(f"{work}/{key}") != _version(f"{copy}/{key}"):
                _copy(f"{work}/{key}", f"{copy}/{key}")
    except OSError:  # the caller takes back what it made, which must not then look lost
        for key in private - held:
            files.remove(f"{copy}/{key}")
        raise
    for key in held - private:
        if _is_there(repo, key.partition("/")[0]):
            files.remove(f"{copy}/{key}")


def _is_there(repo: Repo, slug: str) -> bool:
    """Its folder alone may have been made again by someone who wrote a note into it."""
    return os.path.exists(repo.path(_WORK, slug, WORK_FILE))


def is_linked(repo: Repo) -> bool:
    return repo.git_dir != repo.common_dir


def _copy_of(repo: Repo) -> str:
    if is_linked(repo) and (name := _name(repo)):
        return repo.clone_state(_COPIES, name)
    return repo.worktree_state("journal")


def lost(repo: Repo) -> list[str]:
    """The copies of this worktree's items that are gone."""
    copy = _copy_of(repo)
    gone = [slug for slug in files.names_in(copy) if not _is_there(repo, slug)]
    return [f"{copy}/{slug}" for slug in gone if os.path.exists(f"{copy}/{slug}/{WORK_FILE}")]


def put_back(repo: Repo, copy: str) -> None:
    """`copy` is one of `lost`."""
    _restore(repo, os.path.dirname(copy), f"{os.path.basename(copy)}/")


def take_in(repo: Repo) -> None:
    """In the main checkout, or in any where the clone is bare: adopt removed worktrees' items."""
    if not (repo.git_dir and files.names_in(repo.clone_state(_COPIES))):
        return
    trees = repo.worktrees()
    if any(tree.git_dir == tree.common_dir for tree in trees[1:]):
        return
    try:
        with files.Lock(repo.clone_state(f"{_COPIES}.lock")):
            for name in set(files.names_in(repo.clone_state(_COPIES))) - set(map(_name, trees)):
                _adopt(repo, repo.clone_state(_COPIES, name))
    except OSError as error:
        if not files.is_forbidden(error):
            raise


def _adopt(repo: Repo, copy: str) -> None:
    import shutil

    if _restore(repo, copy):
        shutil.rmtree(copy)


def _restore(repo: Repo, copy: str, below: str = "") -> bool:
    for key in _files_in(copy):  # each item's .gitignore comes first
        if not key.startswith(below):
            continue
        if repo.relative(f"{_WORK}/{key}") != f"{_WORK}/{key}":
            return False  # a link leads out of the journal, so the copy stays where it is
        target, data = repo.path(_WORK, key), files.read_bytes(f"{copy}/{key}")
        if files.read_bytes(target) not in (None, data):
            target += f".from-{os.path.basename(copy)[:6]}"
        os.makedirs(os.path.dirname(target), exist_ok=True)
        _copy(f"{copy}/{key}", target)
    return True


def _copy(source: str, target: str) -> None:
    """Whole or not at all, since either side may soon be the only one."""
    status, staging = os.stat(source), os.path.join(os.path.dirname(target), _STAGING)
    data = files.read_bytes(source) or b""
    files.write_atomic(target, data, mode=status.st_mode & 0o700, durable=False, staging=staging)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def _name(repo: Repo) -> str:
    """Empty when there is none, or it is damaged."""
    name = files.read_bytes(repo.worktree_state(_NAME_FILE)) or b""
    return name.decode() if name.isalnum() and len(name) == 16 else ""


def _files_in(folder: str) -> list[str]:
    found = (f"{at}/{name}" for at, _, names in os.walk(folder) for name in {*names} - {_STAGING})
    plain = (path for path in found if not os.path.islink(path))
    return sorted(path.removeprefix(f"{folder}/") for path in plain)


def _version(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns
