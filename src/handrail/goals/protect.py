"""Protected files, compared by their content on disk, whatever git is told about them.

A pattern is a glob, or `FILE#SECTION` for one section of a TOML, INI or JSON file.
"""

import hashlib
import os
from collections.abc import Iterator
from typing import Literal

from handrail.core import file_digests, files, git, globs
from handrail.core.paths import GOAL_FOLDERS, LOCAL, is_cache
from handrail.core.repo import Repo
from handrail.goals import store
from handrail.goals.model import Baseline, Contract, Run, Snapshot, all_criteria, lock_of

Changes = dict[str, Literal["added", "changed", "deleted"]]

_EXEMPT = tuple(f"{folder}/" for folder in (".git", LOCAL, *GOAL_FOLDERS))
_SECTIONED = (".toml", ".ini", ".cfg", ".json")


def is_exempt(path: str) -> bool:
    return is_cache(path) or f"{path}/".startswith(_EXEMPT)


def snapshot(repo: Repo, contract: Contract, earlier: Snapshot | None = None) -> Snapshot:
    patterns = with_alternatives(patterns_of(contract))
    whole = [pattern for pattern in patterns if not is_section(pattern)]
    found = _of_files(repo, [*_walk(repo, "", whole, False)], earlier)
    for pattern in filter(is_section, patterns):
        from handrail.proof import sections  # which spares most stops the TOML parser

        file, _, name = pattern.partition("#")
        if (content := sections.read(repo.path(file), name)) is not None:
            found[pattern] = [hashlib.sha256(content.encode()).hexdigest(), ""]
    return found


def _of_files(repo: Repo, paths: list[str], earlier: Snapshot | None = None) -> Snapshot:
    found = {}
    for path in paths:
        full = repo.path(path)
        try:
            status = os.stat(full) if os.path.exists(full) else os.lstat(full)
        except (FileNotFoundError, NotADirectoryError):
            continue
        stamp = files.stamp(status)
        known = (earlier or {}).get(path)
        found[path] = known if known and known[1] == stamp else [file_digests.of_file(full), stamp]
    return found


def watched(repo: Repo, contract: Contract, earlier: Snapshot | None = None) -> Snapshot:
    """The files that the contract's `diff` checks are about. Ignored files are not among them."""
    wanted = watched_globs(contract)
    listed = git.working_files(repo) if wanted else []
    paths = [path for path in listed if _covers(repo, wanted, path) and not is_exempt(path)]
    return _of_files(repo, paths, earlier)


def watched_globs(contract: Contract) -> list[str]:
    checks = [criterion["check"] for criterion in all_criteria(contract)]
    return [glob for check in checks if check["kind"] == "diff" for glob in check["paths"]]


def take_baseline(repo: Repo, contract: Contract) -> Baseline:
    return {"protected": snapshot(repo, contract), "watched": watched(repo, contract)}


def differences(before: Snapshot, now: Snapshot) -> Changes:
    # An earlier version's baseline may hold paths that are exempt today.
    return {
        path: "added" if path not in before else "deleted" if path not in now else "changed"
        for path in sorted(before.keys() | now.keys())
        if before.get(path, [""])[0] != now.get(path, [""])[0] and not is_exempt(path)
    }


def changes(repo: Repo, run: Run) -> Changes:
    """The protected files that differ from the baseline in a way that the contract forbids."""
    before, contract = store.baseline(repo, run)["protected"], run["contract"]
    found = differences(before, snapshot(repo, contract, before))
    if changed := {path: before[path][0] for path, how in found.items() if how == "changed"}:
        from handrail.goals import way_back  # few stops find one

        for path in way_back.only_reformatted(repo, run, changed):
            del found[path]
    return _less_additions(repo, found, _in_force(run, contract["protect"], before))


def watched_changes(repo: Repo, run: Run) -> Changes:
    """The files of the `diff` checks that differ from the baseline."""
    before, contract = store.baseline(repo, run)["watched"], run["contract"]
    found = differences(before, watched(repo, contract, before))
    return _less_additions(repo, found, _in_force(run, watched_globs(contract), before))


def _less_additions(repo: Repo, found: Changes, closed: list[str]) -> Changes:
    """A new file counts only where one of the `closed` patterns matches it."""
    return {p: how for p, how in found.items() if how != "added" or _covers(repo, closed, p)}


def _covers(repo: Repo, patterns: list[str], path: str) -> bool:
    return globs.matches_any(patterns, path, any_case=repo.ignores_case())


def _in_force(run: Run, patterns: list[str], baseline: Snapshot) -> list[str]:
    """Braces matched nothing in 0.1.0, so its baselines lack the files that they name."""
    if "startedOn" in run:
        return patterns
    return [
        pattern
        for pattern in patterns
        if globs.expand_braces(pattern) == [pattern]
        or any(globs.matches(pattern, path) for path in baseline)
    ]


def is_contract_intact(repo: Repo, run: Run) -> bool:
    """Whether the contract's file still holds the locked text, however it is laid out."""
    path = repo.path(run["file"])
    is_small = os.path.isfile(path) and os.path.getsize(path) <= files.TEXT_LIMIT
    data = (files.read_bytes(path) if is_small else None) or b""
    if lock_of(data) == run["lock"]:
        return True
    from handrail.formatting import meaning

    return meaning.same("goal.yaml", data, run["text"])


def patterns_of(contract: Contract) -> list[str]:
    return [*contract["protect"], *contract["protect_existing"]]


def with_alternatives(patterns: list[str]) -> list[str]:
    """Each pattern and what its braces stand for, for whatever takes a pattern apart."""
    found = [each for pattern in patterns for each in (pattern, *globs.expand_braces(pattern))]
    return list(dict.fromkeys(found))


def is_section(pattern: str) -> bool:
    return "#" in pattern and pattern.partition("#")[0].endswith(_SECTIONED)


def _walk(repo: Repo, folder: str, patterns: list[str], covered: bool) -> Iterator[str]:
    try:
        entries = list(os.scandir(repo.path(folder))) if patterns or covered else []
    except OSError:
        return
    for entry in entries:
        path = folder + entry.name
        if entry.name == ".git" or is_exempt(path):
            continue
        matched = covered or _covers(repo, patterns, path)
        if matched and not entry.is_dir(follow_symlinks=False):
            yield path
        # A linked folder is entered only where a pattern names it, so no loop can trap the walk.
        named = [p for p in patterns if f"{'/'.join(globs.parts(p))}/".startswith(f"{path}/")]
        if entry.is_dir(follow_symlinks=bool(named)):
            any_case = repo.ignores_case()
            below = [p for p in patterns if globs.may_match_below(p, path, any_case=any_case)]
            yield from _walk(repo, f"{path}/", [] if matched else below, matched)
