"""Working out what `init` is to set up. `skills install` asks too, so it loads no part."""

from __future__ import annotations

import os

from handrail.core import settings
from handrail.core.errors import Refused
from handrail.core.paths import CONFIG, LOCAL_CONFIG
from handrail.core.repo import Repo
from handrail.edits.changes import Plan, refuse_user_level
from handrail.harnesses import entries, presence
from handrail.harnesses.catalogue import HOOKS
from handrail.setup import git_exclude
from handrail.setup.model import SetupOptions


def choose(
    repo: Repo, harnesses: tuple[str, ...], packages: tuple[str, ...], *, local: bool, mcp: bool
) -> SetupOptions:
    """What was asked for, added to what an earlier `init` set up."""
    refuse_user_level(repo.root)
    now = settings.current(repo)
    asked = [*HOOKS] if "all" in harnesses else harnesses or now.harnesses
    asked = asked or presence.with_hooks(repo) or entries.user_level_harnesses(repo)
    only_local = os.path.exists(repo.path(LOCAL_CONFIG)) and not os.path.exists(repo.path(CONFIG))
    return SetupOptions(
        harnesses=tuple(name for name in HOOKS if name in (*asked, *now.harnesses)),
        packages=tuple(dict.fromkeys([*now.packages, *(_package(repo, p) for p in packages)])),
        local=local or (only_local and bool(git_exclude.hidden(Plan(repo, "init")))),
        mcp=mcp,
    )


def _package(repo: Repo, folder: str) -> str:
    for start in (os.getcwd(), repo.root):
        path = repo.relative(folder, start)
        if path not in (None, ".") and os.path.isdir(repo.path(str(path))):
            return str(path)
    raise Refused(
        "bad-package",
        f"--package {folder} is not a subfolder of this repository.",
        hint="Name a folder in which you start agents, such as `--package services/api`.",
    )
