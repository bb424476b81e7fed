"""Keeping a check in one worktree from running the code of another worktree of the clone.

An editable install, an activated environment and Node's search of parent folders all lead there.
"""

from __future__ import annotations

import glob
import os
from collections.abc import Mapping
from contextlib import suppress

from handrail.core import git, paths
from handrail.core.repo import Repo
from handrail.testing import python_environments

_PATH_LISTS = ("PATH", "PYTHONPATH", "NODE_PATH")


def arrange(here: Repo, env: Mapping[str, str]) -> dict[str, str]:
    """The variables to change in `env`. Also links the Node workspaces that would be missed."""
    if not (others := here.worktrees()[1:]):
        return {}
    changed = {}
    for name in (*_PATH_LISTS, "VIRTUAL_ENV"):
        if name in env:
            changed[name] = ":".join(_own(here, part) for part in env[name].split(":"))
    # The other worktree's programs stay within reach, after this one's.
    both = f"{changed.get('PATH', os.defpath)}:{env.get('PATH', os.defpath)}"
    path = changed["PATH"] = ":".join(dict.fromkeys(both.split(":")))
    venv = here.path(".venv")
    if python_environments.is_virtual(venv) and _editable_elsewhere(here, others, path):
        changed |= {"PATH": f"{venv}/bin:{path}", "VIRTUAL_ENV": venv}
    # A check may also name another worktree's environment outright.
    paths_to_try = [path, *(f"{tree.root}/.venv/bin" for tree in (here, *others))]
    folders = [folder for one in paths_to_try for folder in _editable_elsewhere(here, others, one)]
    if folders:
        given = filter(None, changed.get("PYTHONPATH", "").split(":"))
        changed["PYTHONPATH"] = ":".join(dict.fromkeys([*given, *folders]))
    _link_workspaces(here, others)
    return {name: value for name, value in changed.items() if value != env.get(name)}


def _counterpart(here: Repo, path: str) -> str | None:
    """The same place in this worktree, if `path` lies in another one."""
    owner = here.worktree_at(os.path.realpath(path)) if os.path.isabs(path) else None
    if not owner or owner.root == here.root:
        return None
    return os.path.normpath(here.path(owner.relative(path) or "."))


def _own(here: Repo, path: str) -> str:
    own = _counterpart(here, path)
    return own if own and os.path.isdir(own) else path


def _editable_elsewhere(here: Repo, others: list[Repo], path: str) -> list[str]:
    """This worktree's folders for what the Python on `path` imports from the others."""
    found = (python_environments.search_path(tree.root, tree.root, path) for tree in others)
    return [own for folders in found for folder in folders if (own := _counterpart(here, folder))]


def _foreign_workspaces(here: Repo, modules: str) -> dict[str, str]:
    """Each package in a `node_modules` that is another worktree's source, with its own folder."""
    names = (name for shape in ("[!.@]*", "@*/*") for name in glob.glob(shape, root_dir=modules))
    links = {n: os.path.realpath(p) for n in names if os.path.islink(p := f"{modules}/{n}")}
    sources = {name: real for name, real in links.items() if "/node_modules/" not in real}
    return {name: own for name, real in sources.items() if (own := _counterpart(here, real))}


def _link_workspaces(here: Repo, others: list[Repo]) -> None:
    """In a worktree inside another, Node walks up to the outer one's `node_modules`."""
    modules = here.path("node_modules")
    for outer in (tree for tree in others if paths.is_within(here.root, tree.root)):
        for name, own in _foreign_workspaces(here, outer.path("node_modules")).items():
            link = f"{modules}/{name}"
            if os.path.lexists(link) or os.path.islink(modules):
                continue
            if git.maybe(here, "check-ignore", "--", f"node_modules/{name}"):
                with suppress(OSError):  # `foreign_package` then says so
                    os.makedirs(os.path.dirname(link), exist_ok=True)
                    os.symlink(os.path.relpath(own, os.path.dirname(link)), link)


def foreign_package(here: Repo) -> str:
    """Says which package Node would still take from another worktree; else empty."""
    for tree in (tree for tree in here.worktrees() if paths.is_within(here.root, tree.root)):
        for name in _foreign_workspaces(here, tree.path("node_modules")):
            if tree.root == here.root or not os.path.exists(here.path("node_modules", name)):
                real = os.path.realpath(tree.path("node_modules", name))
                return f"Node takes `{name}` from {real}, and not from the code being judged."
    return ""
