"""The policies that judge a change to one file. Hot path."""

from __future__ import annotations

import os
import sys

from handrail.core import files, user_settings
from handrail.core.paths import (
    CONFIG,
    CONTRACT_FOLDERS,
    GOALS,
    IGNORE_LIST,
    LEASES,
    LOCAL,
    LOCAL_CONFIG,
    LOCK,
    is_within,
)
from handrail.core.user_settings import journal_root
from handrail.goals import open_goal
from handrail.guards.breach import Breach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from handrail.core.repo import Repo
    from handrail.harnesses.events import Edit, Event

_REGION_FILE_LIMIT = 512 * 1024
_ASK_OWNER = "Tell the owner what should change there, and why."
_AMEND = "Ask for the change with `handrail goal amend --file NEW`, or run `handrail goal block`."
_USE_COMMANDS = "Only `handrail` commands write there; `handrail doctor` names any repair."


def breaches(event: Event) -> list[Breach]:
    found = [breach for _, breach in judge(event, event.edits)[0]]
    if any(edit.deletes for edit in event.edits):
        from handrail.guards import destroy

        found += destroy.of_edits(event)
    return found


def judge(event: Event, edits: Sequence[Edit]) -> tuple[list[tuple[Edit, Breach]], set[Edit]]:
    """The breaches of one tool call or command, and the edits that restore protected files.

    Each edit is judged by the worktree that it changes, wherever the session stands.
    """
    found: list[tuple[Edit, Breach]] = []
    restoring: set[Edit] = set()
    for tree, its in _by_worktree(event, edits):
        judged, restored = EditJudge(tree, event.session).all_breaches(its, event.cwd)
        found += judged
        restoring |= restored
        if os.path.lexists(tree.worktree_state(LEASES)):
            from handrail.guards import leases

            paths = {path: edit for edit in its if (path := tree.relative(edit.given, event.cwd))}
            found += [(paths[b.path], b) for b in leases.breaches(event, tree, [*paths])]
    return found, restoring


def _by_worktree(event: Event, edits: Sequence[Edit]) -> list[tuple[Repo, list[Edit]]]:
    here = event.repo
    if not os.path.isdir(os.path.join(here.common_dir, "worktrees")):
        return [(here, [*edits])]
    groups: dict[str, tuple[Repo, list[Edit]]] = {}
    for edit in edits:
        trees = (_worktree_of(here, path) for path in set(_places(here, edit, event.cwd)))
        for root, tree in {tree.root: tree for tree in trees}.items():
            groups.setdefault(root, (tree, []))[1].append(edit)
    return list(groups.values())


def _worktree_of(here: Repo, path: str) -> Repo:
    tree = None if _is_below(path, here.common_dir) else here.worktree_at(path)
    return tree if tree and tree.root != path else here  # removing a worktree is no edit in it


def _places(repo: Repo, edit: Edit, cwd: str) -> tuple[str, str]:
    """A path counts both as it was written and as where its links lead."""
    given = os.path.join(cwd, edit.given)
    folder, name = os.path.split(os.path.abspath(given))
    written = os.path.join(files.resolved(folder, repo.root), name)
    is_direct = edit.deletes or (written == given and not os.path.islink(given))
    spelled = repo.spelled(written)
    return spelled, spelled if is_direct else repo.spelled(os.path.realpath(given))


def _is_below(path: str, folder: str) -> bool:
    """Whatever the letter case, which the usual file system on macOS ignores."""
    return bool(folder) and f"{path.lower()}/".startswith(f"{folder.lower().rstrip('/')}/")


def _installation(repo: Repo) -> list[str]:
    """What the hook cannot start without. Sources in the project are someone's work on Handrail."""
    package = os.path.dirname(os.path.dirname(files.resolved(__file__, repo.root)))
    is_source = is_within(package, repo.root) and "-packages/" not in package
    folders = {os.path.dirname(sys.argv[0]), os.path.dirname(sys.executable)}
    folders.add(os.path.expanduser("~/.local/bin"))
    homes = [files.resolved(folder, package) for folder in folders if os.path.isabs(folder)]
    found = [f"{home}/{name}" for home in homes for name in ("handrail", "handrail-hook")]
    return found if is_source else [*found, package]


class EditJudge:
    """Holds what is needed to judge many paths of one tool call."""

    def __init__(self, repo: Repo, session: str) -> None:
        self.repo = repo
        self.goal = open_goal.current(repo) or open_goal.held_elsewhere(repo, session)
        config, state = ("Handrail's configuration", _ASK_OWNER), "Handrail's state"
        self.own = {
            repo.path(CONFIG): config,
            repo.path(LOCAL_CONFIG): config,
            repo.path(IGNORE_LIST): config,
            repo.path(LOCK): (state, "Run `handrail sync --yes` instead."),
            repo.path(LOCAL): (state, _USE_COMMANDS),
            repo.clone_state(): (state, _USE_COMMANDS),
            os.path.dirname(repo.worktree_state()): (state, _USE_COMMANDS),
            files.resolved(journal_root(), repo.root): ("Handrail's ledger", _USE_COMMANDS),
        }
        self.own[files.resolved(user_settings.folder(), repo.root)] = config
        links = filter(os.path.islink, (user_settings.file(), user_settings.leave_out_file()))
        self.own |= dict.fromkeys(map(os.path.realpath, links), config)
        self.own |= dict.fromkeys(_installation(repo), ("Handrail's own program", _ASK_OWNER))
        if goal := self.goal:
            contract = ("the locked contract of the running goal", _AMEND)
            self.own |= {repo.path(store, goal.id): contract for store in CONTRACT_FOLDERS}

    def all_breaches(
        self, edits: list[Edit], cwd: str
    ) -> tuple[list[tuple[Edit, Breach]], set[Edit]]:
        found = [(edit, breach) for edit in edits for breach in self.breaches(edit, cwd)]
        protected = [(edit, breach) for edit, breach in found if breach.policy == "protect"]
        if not (self.goal and protected):
            return found, set()
        from handrail.guards import restores

        restoring = restores.sift(self.repo, self.goal, protected)
        return [(edit, breach) for edit, breach in found if edit not in restoring], restoring

    def breaches(self, edit: Edit, cwd: str) -> Iterator[Breach]:
        written, real = _places(self.repo, edit, cwd)
        if edit.deletes and "/__pycache__/" in f"{real}/":  # Python makes it again
            return
        for path in dict.fromkeys((written, real)):
            if breach := self.by_place(path, edit.deletes):
                yield breach
                return
        # Another copy of Handrail has the text of hooks among its sources, and runs none of them.
        if not (edit.deletes and "/site-packages/" in real):
            yield from self._by_content(edit, self.shown(written), real)

    def shown(self, path: str) -> str:
        return path.removeprefix(self.repo.root + "/")

    def by_place(self, path: str, deletes: bool) -> Breach | None:
        shown = self.shown(path)
        for place, (what, remedy) in self.own.items():
            if _is_below(path, place):
                return Breach("self", f"{shown} is {what}", remedy, shown)
            if deletes and _is_below(place, path) and os.path.lexists(place):
                return Breach("self", f"{shown} holds {what}", remedy, shown)
        name = shown.lower() if self.repo.ignores_case() else shown
        if name.startswith(GOALS) and "receipt" in name.split("/", 3)[-1]:
            is_draft = name.endswith("/goal.yaml") or shown.count("/") < 3
            if not is_draft:
                return Breach("self", f"{shown} is a goal's receipt", _USE_COMMANDS, shown)
        if self.goal and shown != path and self.goal.protects(shown):
            return Breach(
                "protect",
                f"{shown} is protected by the goal `{self.goal.id}`",
                "Meet the goal without changing it. If it is itself wrong, say so with"
                ' `handrail goal flag --kind contradictory "REASON"`.',
                shown,
            )
        return None

    def _by_content(self, edit: Edit, shown: str, real: str) -> Iterator[Breach]:
        if self.repo.ignores_case() and not os.path.lexists(real):
            # A harness that looks for `settings.local.json` would find it under any spelling.
            real = os.path.join(os.path.dirname(real), os.path.basename(real).lower())
        is_setting = "/." in f"/{shown}" or "lefthook" in shown or self._is_in_git(real)
        is_setting |= os.path.isabs(shown) and shown.endswith(".json")
        before = files.read_if_small(real, files.TEXT_LIMIT if is_setting else _REGION_FILE_LIMIT)
        if is_setting or "handrail:begin" in before:
            from handrail.guards import partial_files

            yield from partial_files.breaches(edit, shown, real, before, self._is_in_git(real))

    def _is_in_git(self, path: str) -> bool:
        return _is_below(path, self.repo.common_dir)
