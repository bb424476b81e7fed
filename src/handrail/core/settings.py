"""The configuration as a plain dict with every default filled in, cached for a quick start.

The TOML files are parsed and checked only when they have changed. Safe on the hook's hot path.
"""

from __future__ import annotations

import os

from handrail.core import files, state
from handrail.core.errors import HandrailError
from handrail.core.repo import CONFIG, LOCAL_CONFIG, Repo
from handrail.core.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CACHE = "settings.json"


def current(repo: Repo) -> dict[str, Any]:
    """The settings in force. `workspace` is always set; bad configuration raises."""
    sources = (__file__, repo.path(CONFIG), repo.path(LOCAL_CONFIG))
    stamp = [VERSION, *map(files.stamp_of, sources)]
    cached = state.load_cache(repo.worktree_state(_CACHE))
    on_disk = repo.planned_config is None
    if (
        on_disk
        and cached.get("stamp") == stamp
        and isinstance(values := cached.get("values"), dict)
    ):
        return values
    from handrail.core import config

    values = _with_workspace(repo, config.as_dict(config.load(repo)))
    if on_disk and repo.git_dir:
        state.save_cache(repo.worktree_state(_CACHE), {"stamp": stamp, "values": values})
    return values


def last_good(repo: Repo) -> tuple[dict[str, Any], HandrailError | None]:
    """For hooks: a typo in the configuration must not switch the guards off."""
    try:
        return current(repo), None
    except HandrailError as error:
        from handrail.core import config

        cached = state.load_cache(repo.worktree_state(_CACHE), values=dict).get("values")
        return cached or _with_workspace(repo, config.as_dict(config.Config())), error


def _with_workspace(repo: Repo, values: dict[str, Any]) -> dict[str, Any]:
    """Without an id in its config, a worktree uses the clone's last one, else a provisional one."""
    import hashlib

    path = repo.clone_state("workspace.json")
    known = state.load_cache(path, workspace=str, provisional=str)
    digest = hashlib.sha256(os.fsencode(repo.common_dir or repo.root)).hexdigest()
    provisional = known.get("provisional") or f"local-{digest[:16]}"
    workspace = values["workspace"] or known.get("workspace") or provisional
    ids = {"workspace": workspace, "provisional": provisional}
    if repo.git_dir and repo.planned_config is None and known | ids != known:
        state.save_cache(path, known | ids)
    return values | ids
