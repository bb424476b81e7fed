"""The five kinds of check that Handrail decides for itself."""

from __future__ import annotations

import os
import shutil

from handrail.core import checks, files, git, globs, patterns, prose, tree
from handrail.core.repo import Repo
from handrail.goals import protection
from handrail.goals.contract import Check


def own_bytecode(repo: Repo) -> dict[str, str | None]:
    """Variables that make Python compile the project afresh, whatever `__pycache__` holds."""
    prefix = repo.worktree_state("bytecode")
    mirror = prefix + repo.root
    for entry in list(os.scandir(mirror)) if os.path.isdir(mirror) else ():
        if not entry.is_dir():
            os.unlink(entry)
        elif not os.path.exists(repo.path(entry.name, "pyvenv.cfg")):
            shutil.rmtree(entry)
    return {"PYTHONPYCACHEPREFIX": prefix, "PYTHONDONTWRITEBYTECODE": None}


def command(repo: Repo, check: Check, env: dict[str, str | None]) -> tuple[str, checks.Result]:
    """What was wrong, or nothing, and the last run."""
    for number in range(1, check.runs + 1):
        ran = checks.run(check.run, repo.root, timeout=check.timeout, env=env, login=True)
        if ran.timed_out:
            problem = f"timed out after {check.timeout:g}s"
        elif ran.exit != check.exit:
            problem = f"exit {ran.exit}, expected {check.exit}"
        elif check.stdout_contains not in ran.stdout:
            problem = f"stdout lacks `{check.stdout_contains}`"
        elif not patterns.compile_user(check.stdout_regex).search(ran.stdout):
            problem = f"stdout does not match `{check.stdout_regex}`"
        else:
            continue
        return f"run {number}/{check.runs}: {problem}", ran
    return "", ran


def look(repo: Repo, check: Check, before: dict[str, str]) -> str:
    """What is wrong, for the kinds that only read files. `before` is a `diff` check's baseline."""
    if check.kind == "diff":
        changed = protection.differences(before, protection.snapshot(repo, check.paths))
        return prose.some([f"{path} was {how}" for path, how in changed.items()])
    if check.kind == "absent":
        return _occurrences(repo, check)
    if repo.relative(check.path) is None:
        return f"{check.path} leads out of the project"
    path = repo.path(check.path)
    if check.kind == "file":
        state = "is missing" if check.exists else "exists"
        return "" if os.path.exists(path) == check.exists else f"{check.path} {state}"
    if not os.path.isfile(path):
        return f"{check.path} is missing"
    text = _text(path)
    found = check.text in text if check.text else patterns.compile_user(check.regex).search(text)
    return "" if found else f"{check.path} lacks `{check.text or check.regex}`"


def _text(path: str) -> str:
    return (files.read_bytes(path) or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _occurrences(repo: Repo, check: Check) -> str:
    regex, places = patterns.compile_user(check.pattern), []
    listed = git.fields(repo, "ls-files", "-zco", "--exclude-per-directory=.gitignore")
    for path in dict.fromkeys(listed):
        named = globs.matches_any(check.paths, path)
        skipped = tree.is_cache(path) or path.startswith((".handrail/", ".opencode/goals"))
        if skipped or not (named if check.paths else not tree.is_left_out(path)):
            continue
        if os.path.isfile(repo.path(path)) and (
            hit := regex.search(text := _text(repo.path(path)))
        ):
            places.append(f"{path}:{len(text[: hit.start() + 1].splitlines())}")
    return f"`{check.pattern}` is in {prose.some(places)}" if places else ""
