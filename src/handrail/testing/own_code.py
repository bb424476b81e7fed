"""Keeping a check in one worktree from running the code of another worktree of the clone.

An editable install, an activated environment and Node's search of parent folders all lead there.
"""

from __future__ import annotations

import glob
import os
from collections.abc import Mapping
from contextlib import suppress

from handrail.core import files, git, paths
from handrail.core.repo import Repo
from handrail.testing import python_environments

_PREFERRED = "own-venv"


def prefer_own_venv(here: Repo) -> None:
    """From now on checks here use `.venv`, which the setup command made, whatever is active."""
    files.append_line(here.worktree_state(_PREFERRED), "")


def arrange(here: Repo, env: Mapping[str, str]) -> dict[str, str]:
    """The variables to change in `env`. Also links the Node workspaces that would be missed."""
    if len(trees := here.worktrees()) == 1:
        return {}
    changed = {
        name: ":".join(_own(trees, part) for part in env[name].split(":"))
        for name in ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV")
        if name in env
    }
    # The other worktree's programs stay within reach, after this one's.
    path = f"{changed.get('PATH', os.defpath)}:{env.get('PATH', os.defpath)}"
    venv, is_preferred = here.path(".venv"), os.path.exists(here.worktree_state(_PREFERRED))
    if python_environments.is_virtual(venv) and (is_preferred or _editable_elsewhere(trees, path)):
        path, changed["VIRTUAL_ENV"] = f"{venv}/bin:{path}", venv
    changed["PATH"] = ":".join(dict.fromkeys(path.split(":")))
    # A check may also name this worktree's environment outright, or the main checkout's.
    named = [f"{t.root}/.venv/bin" for t in trees if t is trees[0] or t.git_dir == t.common_dir]
    if folders := [own for one in (path, *named) for own in _editable_elsewhere(trees, one)]:
        given = filter(None, changed.get("PYTHONPATH", "").split(":"))
        changed["PYTHONPATH"] = ":".join(dict.fromkeys([*given, *folders]))
    _link_workspaces(trees)
    return {name: value for name, value in changed.items() if value != env.get(name)}


def _counterpart(trees: list[Repo], path: str) -> str | None:
    """The same place in the first worktree, if `path` lies in one of the others."""
    holders = [tree for tree in trees if os.path.isabs(path) and tree.relative(path)]
    owner = max(holders, key=lambda tree: len(tree.root), default=trees[0])
    if owner is trees[0]:
        return None
    return os.path.normpath(trees[0].path(owner.relative(path) or "."))


def _own(trees: list[Repo], path: str) -> str:
    own = _counterpart(trees, path)
    return own if own and os.path.isdir(own) else path


def _editable_elsewhere(trees: list[Repo], path: str) -> list[str]:
    """The first worktree's folders for what the Python on `path` imports from the others."""
    everywhere = python_environments.search_path("", "", path)
    return [own for folder in everywhere if (own := _counterpart(trees, folder))]


def _foreign_workspaces(trees: list[Repo], modules: str) -> dict[str, str]:
    """Each package in a `node_modules` that is another worktree's source, with its own folder."""
    names = (name for shape in ("[!.@]*", "@*/*") for name in glob.glob(shape, root_dir=modules))
    links = {n: os.path.realpath(p) for n in names if os.path.islink(p := f"{modules}/{n}")}
    sources = {name: real for name, real in links.items() if "/node_modules/" not in real}
    return {name: own for name, real in sources.items() if (own := _counterpart(trees, real))}


def _link_workspaces(trees: list[Repo]) -> None:
    """In a worktree inside another, Node walks up to the outer one's `node_modules`."""
    here, *others = trees
    modules = here.path("node_modules")
    for outer in (tree for tree in others if paths.is_within(here.root, tree.root)):
        for name, own in _foreign_workspaces(trees, outer.path("node_modules")).items():
            link = f"{modules}/{name}"
            if os.path.lexists(link) or os.path.islink(modules):
                continue
            if git.maybe(here, "check-ignore", "--", f"node_modules/{name}"):
                with suppress(OSError):  # `foreign_package` then says so
                    os.makedirs(os.path.dirname(link), exist_ok=True)
                    os.symlink(os.path.relpath(own, os.path.dirname(link)), link)


def foreign_package(here: Repo) -> str:
    """Says which package Node would still take from another worktree; else empty."""
    trees = here.worktrees()
    for tree in (tree for tree in trees if paths.is_within(here.root, tree.root)):
        for name in _foreign_workspaces(trees, tree.path("node_modules")):
            if tree.root == here.root or not os.path.exists(here.path("node_modules", name)):
                real = os.path.realpath(tree.path("node_modules", name))
                return f"Node takes `{name}` from {real}, and not from the code being judged."
    return ""
