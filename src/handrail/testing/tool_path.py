"""What leads every check to the project's own tools and code, which an editor or hook may not."""

import os

from handrail.core.repo import Repo
from handrail.testing import own_code


def environment(repo: Repo, cwd: str = "", *, node_first: bool = True) -> dict[str, str]:
    """The variables that a check gets on top of the caller's."""
    env = {"PATH": for_checks(repo, cwd, node_first=node_first)}
    return env | own_code.arrange(repo, os.environ | env)


def for_checks(repo: Repo, cwd: str = "", *, node_first: bool = True) -> str:
    """Node's tools come first, as under `npm run`.

    A goal turns that off, so that nothing which an agent puts there can replace the owner's tool.
    """
    folders = dict.fromkeys([os.path.normpath(repo.path(cwd)), repo.root])
    node, python = (
        [path for folder in folders if os.path.isdir(path := f"{folder}/{tools}")]
        for tools in ("node_modules/.bin", ".venv/bin")
    )
    inherited = os.environ.get("PATH", os.defpath)
    return ":".join([*node, inherited, *python] if node_first else [inherited, *python, *node])
