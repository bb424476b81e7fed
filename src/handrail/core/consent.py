"""Which commands from the configuration this clone's owner has accepted.

A command may run if `init` or `hooks install` showed it and was told to go on, or if its settings
were written in this clone. The record lies in git's own folder, which no checkout can write.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

import msgspec

from handrail.core import config, files, git, state
from handrail.core.errors import BadConfig
from handrail.core.paths import CONFIG, LOCAL_CONFIG
from handrail.core.repo import Repo

Purpose = Literal["gate", "tests", "notify", "setup", "workspace"]
Setting = tuple[str, ...]
"""The keys that lead to a text in a configuration file, then that text."""

NEXT_STEP = "`handrail init` shows it, and with --yes accepts it."

_RECORD = "consent.json"
_FILES = (CONFIG, LOCAL_CONFIG)
_RUN_BY_HOOKS = ("gate", "tests")
_TEST_COMMAND = (("test",), ("gates", "commands", "test"))
# A rebase or an amendment copies a commit that HEAD has held, and that one is judged too.
_MADE_HERE = re.compile(
    r"(commit( \((initial|amend|merge)\))?|revert"
    r"|(rebase|pull)[^:]*\((pick|reword|edit|squash|fixup|continue)\)):"
)


class Command(NamedTuple):
    purpose: Purpose
    text: str
    sources: tuple[Setting, ...]
    """How the settings begin that make it run, or that give its text. With none, nobody wrote
    it, and only a yes lets it run."""


def gate(stage: str, name: str, text: str) -> Command:
    sources = (("gates", stage.replace("-", "_"), name), ("gates", "commands", name))
    return Command("gate", text, (*sources, ("test",)) if name == "test" else sources)


def tests(text: str) -> Command:
    """The test command, as `[turns] verify = "run"` runs it."""
    return Command("tests", text, (("turns", "verify", "run"), *_TEST_COMMAND))


def notify(text: str) -> Command:
    return Command("notify", text, (("notify", "command", text),))


def setup(text: str, *, detected: bool = False) -> Command:
    return Command("setup", text, () if detected else (("setup",), ("setup", text)))


def workspace(id: str) -> Command:
    """No command, but it is accepted like one: the id opens that workspace's memory."""
    return Command("workspace", id, (("workspace", id),))


class _Record(msgspec.Struct):
    accepted: set[tuple[Purpose, str]] = set()
    """Each command's purpose and text."""
    trusted: set[Setting] = set()
    """Settings that count as the owner's, wherever they came from."""
    brought: set[Setting] = set()
    """Settings known to be from others' commits, which spares a second search of the history."""


def allows(repo: Repo, command: Command, *, remember: bool = True) -> bool:
    """What a hook starts never runs in a clone that was not set up, whoever wrote it."""
    return (repo.is_set_up() or command.purpose not in _RUN_BY_HOOKS) and is_owners(
        repo, command, remember=remember
    )


def is_owners(repo: Repo, command: Command, *, remember: bool = True) -> bool:
    """Whether it was accepted or written in this clone. With `remember`, a yes holds for good."""
    if not repo.git_dir:
        return False
    record = _load(repo)
    if (command.purpose, command.text) in record.accepted:
        return True
    # A link's history is another file's.
    if not command.sources or any(os.path.islink(repo.path(name)) for name in _FILES):
        return False
    behind = {*command.sources, *_under(command.sources, _working_settings(repo))} - record.trusted
    if behind & record.brought:
        return False
    brought = behind & _brought(repo)
    accepted = set() if brought or not remember else {(command.purpose, command.text)}
    with suppress(OSError):  # a sandbox may keep git's folder from being written
        _add(repo, _Record(accepted=accepted, brought=brought))
    return not brought


def accept(repo: Repo, commands: Iterable[Command]) -> None:
    """The owner was shown these commands and said yes."""
    _add(repo, _Record(accepted={(command.purpose, command.text) for command in commands}))


def refusal(command: Command) -> str:
    """The line that tells the person why a command did not run."""
    what = {"gate": "gate's", "tests": "test"}.get(command.purpose, command.purpose)
    return f"The {what} command came with the repository and was not run. {NEXT_STEP}"


def _load(repo: Repo) -> _Record:
    path = repo.clone_state(_RECORD)
    if os.path.exists(path) or not repo.is_set_up():
        try:
            return msgspec.convert(state.load_cache(path), _Record)
        except msgspec.ValidationError:
            return _Record()
    # The clone was set up just now, or by a release that ran all of these and kept no record.
    record = _Record(trusted=_under((("gates",), ("notify",), ("test",)), _working_settings(repo)))
    state.save_cache(path, msgspec.to_builtins(record, order="sorted"))
    return record


def _add(repo: Repo, more: _Record) -> None:
    path = repo.clone_state(_RECORD)
    with files.Lock(f"{path}.lock"):
        record = _load(repo)
        record.accepted |= more.accepted
        record.brought |= more.brought
        state.save(path, msgspec.to_builtins(record, order="sorted"))


def _under(sources: Iterable[Setting], settings: set[Setting]) -> set[Setting]:
    return {found for start in sources for found in settings if found[: len(start)] == start}


def _working_settings(repo: Repo) -> set[Setting]:
    return {found for name in _FILES for found in _settings(files.read_bytes(repo.path(name)))}


def _settings(data: bytes | None) -> set[Setting]:
    def flatten(value: object, keys: Setting) -> set[Setting]:
        if isinstance(value, dict):
            return {found for key, item in value.items() for found in flatten(item, (*keys, key))}
        if isinstance(value, list):
            return {found for item in value for found in flatten(item, keys)}
        return {(*keys, value)} if isinstance(value, str) else set()

    try:
        return flatten(config.table_of(CONFIG, (data or b"").decode(errors="replace")), ())
    except (BadConfig, RecursionError):
        return set()


def _brought(repo: Repo) -> set[Setting]:
    """Every setting that a commit from elsewhere has added, on whichever branch."""
    log = ("log", "--no-show-signature", "--no-color", "--ignore-missing")
    reflog = (*log, "-g", "--format=%H %gs", "--branches", "HEAD", "--")
    reflogs = "\n".join(git.maybe(place, *reflog) or "" for place in repo.worktrees())
    moves = [move.partition(" ") for move in reflogs.split("\n") if move]
    made_here = {commit for commit, _, how in moves if _MADE_HERE.match(how)}
    tips = {"HEAD", "MERGE_HEAD", "FETCH_HEAD", "CHERRY_PICK_HEAD", *(move[0] for move in moves)}
    history = git.text(
        repo,
        *(*log, "--format=%H", "--raw", "--no-abbrev", "--no-renames", "--root", "-c"),
        *("--full-history", "--branches", "--remotes", "--tags", "--stdin", "--"),
        *(f":(icase){name}" for name in _FILES),
        stdin="\n".join(tips).encode(),
    )
    found: set[Setting] = set()
    commit = ""
    for line in filter(None, history.split("\n")):
        if not line.startswith(":"):
            commit = line
        elif commit not in made_here:
            *parents, own = (git.blob(repo, id) for id in re.findall(r"\b[0-9a-f]{40,}\b", line))
            found |= _settings(own).difference(*map(_settings, parents))
    return found
