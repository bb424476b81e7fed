"""Which clones may use a workspace, and so read its private memory.

Its id stands in a committed file, so any repository can name another project's. A clone's origin
is the one thing that its owner chose and that no checkout can change.
"""

from __future__ import annotations

import os
import re

from handrail.core import git, repo, state, user_settings
from handrail.core.repo import Repo

IN_USE = "workspace.json"
"""In a clone's state: the ids that it has used."""
_CLONES = "clones.json"


def admits(clone: Repo, id: str) -> bool:
    """Whether a clone may take up an id that it has not used before."""
    if not (clone.git_dir and os.path.isdir(_folder(id))):
        return True
    from handrail.core import consent

    return _is_same_project(clone, id) or consent.is_owners(clone, consent.workspace(id))


def note_member(clone: Repo, id: str) -> None:
    """Let later clones of the same project in. The origin is kept, since the clone may go."""
    if not (clone.git_dir and os.path.isdir(_folder(id))):
        return
    known = _members(id)
    origins = known | {clone.root: _origin(clone) or known.get(clone.root, "")}
    if origins != known:
        state.save_cache(os.path.join(_folder(id), _CLONES), {"origins": origins})


def _folder(id: str) -> str:
    return os.path.join(user_settings.journal_root(), "workspaces", id)


def _members(id: str) -> dict[str, str]:
    """Each clone's origin, by its folder."""
    path = os.path.join(_folder(id), _CLONES)
    origins: dict[str, str] = state.load_cache(path, origins=dict).get("origins") or {}
    return origins


def _is_same_project(clone: Repo, id: str) -> bool:
    if not (origin := _origin(clone)):
        return False
    members = _members(id)
    if origin in members.values() or (os.path.isabs(origin) and _user_at(origin, id)):
        return True
    users = filter(None, (_user_at(folder, id) for folder in members))
    return any(_origin(user) == origin for user in users)  # it may have got its remote since


def _user_at(folder: str, id: str) -> Repo | None:
    found = repo.at(folder)
    in_use = state.load_cache(found.clone_state(IN_USE)) if found else {}
    return found if in_use.get("workspace") == id else None


def _origin(clone: Repo) -> str:
    return place(git.maybe(clone, "config", "--get", "remote.origin.url") or "", clone.root)


def place(url: str, root: str) -> str:
    """One spelling of a remote, whatever the protocol and port, and without its credentials."""
    url = url.removeprefix("file://")
    if not url:
        return ""
    if ":" not in url.partition("/")[0]:
        return os.path.realpath(os.path.join(root, url)).removesuffix("/.git")
    address = url.partition("://")[2] or url.replace(":", "/", 1)
    host, _, path = address.partition("/")
    host = re.sub(r"^.*@|:\d+$", "", host).lower()
    return f"{host}/{path.strip('/').removesuffix('.git')}"
