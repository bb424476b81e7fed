"""A worktree's runs on disk. Each file is sealed, so that an edited one reads as damaged."""

import hashlib
import json
import os
from collections.abc import Mapping
from typing import cast

from handrail.core import files, state
from handrail.core.errors import HandrailError, Refused
from handrail.core.repo import Repo
from handrail.goals.constants import (
    ACTIVE,
    RUNS_FOLDER,
    STARTS_FOLDER,
    STORE_LOCK,
    SUMMARY_FILE,
    TERMINAL,
)
from handrail.goals.model import Baseline, Run, RunBase, StartingPoint, Summary

_RUN = ".run.json"
_BASELINE = ".baseline.json"
_POINT = "start.json"


def path(repo: Repo, id: str) -> str:
    return repo.worktree_state(RUNS_FOLDER, files.safe_name(id) + _RUN)


def lock(repo: Repo) -> files.Lock:
    return files.Lock(repo.worktree_state(STORE_LOCK))


def _seal(value: Mapping[str, object]) -> str:
    content = {key: item for key, item in value.items() if key not in ("seal", "version")}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _read(file: str) -> object:
    value = state.load(file)
    if value is not None and value.get("seal") != _seal(value):
        raise state.Damaged(file, "it was changed by something other than Handrail")
    return value


def _write(file: str, value: Mapping[str, object]) -> None:
    state.save(file, {**value, "seal": _seal(value)})


def _read_run(file: str) -> Run | None:
    return cast(Run | None, _read(file))  # the seal vouches for its shape


def load(repo: Repo, id: str) -> Run | None:
    return _read_run(path(repo, id))


def load_or_set_aside(repo: Repo, id: str) -> Run | None:
    """For a fresh start, which a damaged run must not prevent."""
    try:
        return load(repo, id)
    except state.Damaged as error:
        error.set_aside()
        return None


def save(repo: Repo, run: Run) -> None:
    """Call with the lock held."""
    # Without a summary readers make one from the runs, so a crash here leaves none that is wrong.
    stays_first = run["status"] in ACTIVE and _summarised_id(repo) == run["slug"]
    files.remove(repo.worktree_state(SUMMARY_FILE))
    _write(path(repo, run["slug"]), run)
    summary = _summary_of(run) if stays_first else summarise(repo)
    state.save_cache(repo.worktree_state(SUMMARY_FILE), summary or {"id": None})


def _baseline_path(repo: Repo, run: RunBase) -> str:
    return repo.worktree_state(RUNS_FOLDER, run["runId"] + _BASELINE)


def baseline(repo: Repo, run: Run) -> Baseline:
    if (value := _read(_baseline_path(repo, run))) is None:
        raise state.Damaged(_baseline_path(repo, run), "it is missing")
    return cast(Baseline, value)


def save_baseline(repo: Repo, run: Run, value: Baseline) -> None:
    _write(_baseline_path(repo, run), value)


def start_folder(repo: Repo, run: RunBase) -> str:
    """Where the run's starting point is kept, with its snapshot."""
    return repo.worktree_state(STARTS_FOLDER, run["runId"])


def starting_point(repo: Repo, run: Run) -> StartingPoint:
    file = os.path.join(start_folder(repo, run), _POINT)
    if (value := _read(file)) is None:
        raise state.Damaged(file, "it is missing")
    return cast(StartingPoint, value)


def save_starting_point(repo: Repo, run: Run, value: StartingPoint) -> None:
    _write(os.path.join(start_folder(repo, run), _POINT), value)


def drop_starting_point(repo: Repo, run: RunBase) -> None:
    import shutil

    shutil.rmtree(start_folder(repo, run), ignore_errors=True)


def forget(repo: Repo, run: RunBase) -> None:
    files.remove(path(repo, run["slug"]))
    files.remove(_baseline_path(repo, run))
    drop_starting_point(repo, run)


def drop_leftovers(repo: Repo, *, before_ms: int) -> None:
    """The old copies that a killed start or ending left. A run keeps its own until archived."""
    import shutil

    runs, problems = read_all(repo)
    if problems:  # one that cannot be read may own any of them
        return
    needed = {_baseline_path(repo, run) for run in runs}
    needed |= {start_folder(repo, run) for run in runs if run["status"] not in TERMINAL}
    for folder, ending in ((RUNS_FOLDER, _BASELINE), (STARTS_FOLDER, "")):
        for name in files.names_in(repo.worktree_state(folder)):
            copy = repo.worktree_state(folder, name)
            is_spare = name.endswith(ending) and copy not in needed
            if is_spare and os.lstat(copy).st_mtime * 1000 < before_ms:
                (shutil.rmtree if os.path.isdir(copy) else files.remove)(copy)


def read_all(repo: Repo) -> tuple[list[Run], list[HandrailError]]:
    """Every readable run, the one that matters most first, and why any other cannot be read."""
    folder = repo.worktree_state(RUNS_FOLDER)
    runs, problems = [], []
    for name in files.names_in(folder):
        try:
            if name.endswith(_RUN) and (run := _read_run(os.path.join(folder, name))):
                runs.append(run)
        except HandrailError as error:
            problems.append(error)
    return sorted(runs, key=_urgency), problems


def _urgency(run: Run) -> tuple[bool, bool, int]:
    return run["status"] not in ACTIVE, run["status"] in TERMINAL, -run["updatedAt"]


def summarise(repo: Repo) -> Summary | None:
    runs = read_all(repo)[0]
    return _summary_of(runs[0]) if runs and runs[0]["status"] not in TERMINAL else None


def _summary_of(run: Run) -> Summary:
    contract = run["contract"]
    return {
        "id": run["slug"],
        "title": run["title"],
        "status": run["status"],
        "session": run["sessionID"],
        "vacant": run["vacant"],
        "defersQuestions": contract["autonomy"]["questions"] == "defer",
        "policies": run["policies"],
        "protect": contract["protect"],
        "protectExisting": contract["protect_existing"],
    }


def _summarised_id(repo: Repo) -> str | None:
    return state.load_cache(repo.worktree_state(SUMMARY_FILE), id=str).get("id")


def active_run(repo: Repo) -> Run | None:
    return next((run for run in read_all(repo)[0] if run["status"] in ACTIVE), None)


def open_run(repo: Repo) -> Run | None:
    """The run that is active, else the latest that has stopped without ending."""
    id = _summarised_id(repo)
    run = load(repo, id) if id else None
    if run and run["status"] not in TERMINAL:
        return run
    runs, problems = read_all(repo)
    if runs and runs[0]["status"] not in TERMINAL:
        return runs[0]
    if problems:
        raise problems[0]
    return None


def is_open(repo: Repo, id: str) -> bool:
    run = load(repo, id)
    return run is not None and run["status"] not in TERMINAL


def require(repo: Repo, id: str | None = None) -> Run:
    if run := load(repo, id) if id else open_run(repo):
        return run
    raise Refused(
        "no-goal",
        f"The goal {id} has not been started here." if id else "No goal is open in this worktree.",
        hint="`handrail goal list` shows the goals, and `handrail goal new` makes one.",
    )
