"""The configuration in force, cached so that it loads without TOML or msgspec.

`config_schema.Config` is the one model. The cache gives plain objects with the same attributes,
and is rebuilt only when a configuration file has changed.

Hot path.
"""

from __future__ import annotations

import os

from handrail.core import files, state, user_settings
from handrail.core.errors import HandrailError
from handrail.core.paths import CONFIG, LOCAL_CONFIG
from handrail.core.repo import Repo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from handrail.core.config_schema import Config

    class Settings(Config):
        """The configuration with `workspace` always set."""

        provisional: str = ""
        """The workspace id that this clone uses until `init` has written one."""


_CACHE = "settings.json"
_SCHEMA_FILE = os.path.join(os.path.dirname(__file__), "config_schema.py")
_IS_TABLE = "\0table"
"""The key that tells a table of the schema from a mapping whose keys the user chose."""


class _Table:
    """Stands in for one table of the schema."""


def current(repo: Repo) -> Settings:
    """Bad configuration raises."""

    def build() -> dict[str, object]:
        from handrail.core import config

        return _encode_with_ids(repo, config.load(repo))

    if repo.planned_config is None and repo.git_dir:
        sources = [_SCHEMA_FILE, repo.path(CONFIG), repo.path(LOCAL_CONFIG)]
        sources += user_settings.sources(repo)
        encoded = state.cached(repo.worktree_state(_CACHE), sources, build)
    else:
        encoded = build()
    settings: Settings = _decode(encoded)
    return settings


def last_good(repo: Repo) -> tuple[Settings, HandrailError | None]:
    """For hooks: a typo in the configuration must not switch the guards off."""
    try:
        return current(repo), None
    except HandrailError as error:
        return _decode(_encode_with_ids(repo, _last_cached(repo))), error


def forget(repo: Repo) -> None:
    """For a change that is in none of the files by which the cache goes."""
    for worktree in repo.worktrees():
        files.remove(worktree.worktree_state(_CACHE))


def policy_modes(settings: Settings) -> dict[str, str]:
    """Each policy's mode, by the name that users write."""
    return {name.replace("_", "-"): mode for name, mode in vars(settings.policies).items()}


def _last_cached(repo: Repo) -> Config:
    """Checked again, since an earlier version may have cached it. Without one, the user's own."""
    import msgspec

    from handrail.core import config
    from handrail.core.config_schema import Config

    def plain(value: object) -> object:
        if not isinstance(value, dict):
            return value
        return {key: plain(item) for key, item in value.items() if key != _IS_TABLE}

    values = state.load_cache(repo.worktree_state(_CACHE), values=dict).get("values", {})
    values.pop("provisional", None)
    try:
        cached = msgspec.convert(plain(values), Config) if values else None
    except msgspec.ValidationError:
        cached = None
    try:
        own = config.of_user()
    except HandrailError:
        return cached or Config()
    return config.restrain(cached, own) if cached and user_settings.outrank(repo) else cached or own


def _encode_with_ids(repo: Repo, config: Config) -> dict[str, object]:
    """Without an id that it may use, a worktree has the clone's last, else a provisional one."""
    import hashlib

    import msgspec

    from handrail.core import workspaces

    def encode(value: object) -> Any:
        if isinstance(value, msgspec.Struct):
            # `structs.fields` would evaluate every annotation of the schema.
            values = map(encode, msgspec.structs.astuple(value))
            return {_IS_TABLE: 1, **dict(zip(value.__struct_encode_fields__, values, strict=True))}
        if isinstance(value, dict):
            return {key: encode(item) for key, item in value.items()}
        return msgspec.to_builtins(value)

    path = repo.clone_state(workspaces.IN_USE)
    known = state.load_cache(path, workspace=str, provisional=str)
    digest = hashlib.sha256(os.fsencode(repo.common_dir or repo.root)).hexdigest()
    provisional = known.get("provisional") or f"local-{digest[:16]}"
    workspace = known.get("workspace") or provisional
    is_new = config.workspace not in ("", workspace)
    if is_new and (repo.planned_config is not None or workspaces.admits(repo, config.workspace)):
        workspace = config.workspace
    ids = {"workspace": workspace, "provisional": provisional}
    if repo.git_dir and repo.planned_config is None and known | ids != known:
        state.save_cache(path, known | ids)
    return {**encode(config), **ids}


def _decode(value: dict[str, object]) -> Any:
    items = {key: _decode(item) if isinstance(item, dict) else item for key, item in value.items()}
    if not items.pop(_IS_TABLE, None):
        return items
    table = _Table()
    vars(table).update({key.replace("-", "_"): item for key, item in items.items()})
    return table
