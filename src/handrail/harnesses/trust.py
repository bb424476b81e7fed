"""Whether a harness will run a repository's hooks, and helpers to read that from its settings."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from handrail.core.paths import is_within
from handrail.core.repo import Repo
from handrail.harnesses.hook_config import read_settings


class Trust(NamedTuple):
    trusted: bool | None
    """None when the harness keeps the answer where it cannot be read."""
    why: str = ""
    remedy: str = ""
    lacks_consent: bool = False
    """Only the owner's yes is missing, which an unattended run gives for itself."""


TRUSTED = Trust(True)


def switched_off(setting: str, path: str) -> Trust:
    return Trust(False, "all hooks are switched off", f"Remove {setting} from {path}.")


def folder_untrusted(remedy: str) -> Trust:
    return Trust(False, "it does not trust this folder", remedy, lacks_consent=True)


def first_setting(paths: Iterable[str], *key: str) -> tuple[str, object]:
    """The first of these JSON files that sets a key, and the value."""
    values = ((path, read_settings(path).get(key)) for path in paths)
    return next(((path, value) for path, value in values if value is not None), ("", None))


def covers(folder: str, repo: Repo) -> bool:
    return is_within(repo.root, os.path.realpath(folder))
