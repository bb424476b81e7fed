"""Where the user's own settings are, and which repositories the user-level hooks serve.

Hot path.
"""

from __future__ import annotations

import os

from handrail.core import files
from handrail.core.paths import LAUNCHER, is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.core.repo import Repo

_SERVED = "user-level"


def folder() -> str:
    return os.path.join(_xdg("XDG_CONFIG_HOME", "~/.config"), "handrail")


def state_home() -> str:
    return _xdg("XDG_STATE_HOME", "~/.local/state")


def _xdg(variable: str, default: str) -> str:
    given = os.environ.get(variable, "")
    return given if os.path.isabs(given) else os.path.expanduser(default)


def journal_root() -> str:
    root = os.environ.get("AGENT_JOURNAL_ROOT") or "~/.agents/journal"
    return os.path.abspath(os.path.expanduser(root))


def file() -> str:
    return f"{folder()}/config.toml"


def leave_out_file() -> str:
    """One folder a line. It is no TOML, which the hook could read only through a cache."""
    return f"{folder()}/leave-out"


def leave_out_lines() -> list[str]:
    """With `~` expanded, and without blank lines, comments, quotes and the `*` of `FOLDER/*`."""
    if not (data := files.read_bytes(leave_out_file())):
        return []
    # UTF-16 with no byte-order mark would pass for UTF-8, but for its NULs.
    text = files.decode(data.replace(b"\0", b"\xff"), leave_out_file())
    lines = (line.strip().strip("'\"") for line in text.splitlines())
    folders = (line.rstrip("*") if line.endswith(("/*", "/**")) else line for line in lines)
    return [os.path.expanduser(line) for line in folders if line and not line.startswith("#")]


def leaves_out(repo: Repo) -> bool:
    """Whether the repository holds the home folder, as one of dotfiles does, or is listed."""
    if is_within(os.path.realpath(os.path.expanduser("~")), repo.root):
        return True
    named = [os.path.realpath(path) for path in leave_out_lines() if os.path.isabs(path)]
    listed = [repo.spelled(path) for path in named]
    return is_within(repo.root, *listed) or is_within(repo.common_dir, *listed)


def note_served(repo: Repo) -> None:
    """A plugin makes no settings file, so its hook leaves marks that it has fired.

    The user's mark covers a clone in which a command is typed before any hook has fired there.
    """
    if not os.access(in_clone := repo.clone_state(_SERVED), os.F_OK):
        os.close(files.open_private(in_clone, os.O_WRONLY))
        if not os.path.exists(file()):
            os.close(files.open_private(_users_mark(), os.O_WRONLY))


def _users_mark() -> str:
    return f"{state_home()}/handrail/{_SERVED}"


def sources(repo: Repo) -> list[str]:
    """The files on which `outrank` depends."""
    return [file(), _users_mark(), repo.clone_state(_SERVED), repo.clone_state(LAUNCHER)]


def outrank(repo: Repo) -> bool:
    """Whether the user's settings stand over the repository's, which was never set up here."""
    *signs, is_set_up = map(os.path.exists, sources(repo))
    return bool(repo.git_dir) and any(signs) and not is_set_up
