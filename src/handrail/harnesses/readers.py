"""How a harness finds its instructions, and the files that it hides from its model."""

import os
from typing import Literal, NamedTuple

AGENTS = "AGENTS.md"


class RuleFolder(NamedTuple):
    """A folder with one file per rule, which is loaded when a matching path is touched."""

    path: str
    suffix: str
    globs_key: str
    globs_as: Literal["list", "quoted", "bare"] = "list"
    """`list` for YAML; `quoted` or `bare` for one comma-separated value."""
    front_matter: str = ""
    """Further lines that such a file needs."""

    def file(self, rule_id: str) -> str:
        return f"{self.path}/{rule_id}{self.suffix}"


class Reader(NamedTuple):
    """Paths are relative to the root, and to each subfolder that the program looks in."""

    id: str
    files: tuple[str, ...] = (AGENTS,)
    """What it loads at the start, in order. A name may end in a glob."""
    fallbacks: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """A file that it loads only when none of some other files exists."""
    user_files: tuple[str, ...] = ()
    """What it loads before those, from the home folder."""
    user_folder: tuple[str, str] = ("", "")
    """A variable that moves those files, and the start of their paths that it stands for."""
    user_override: str = ""
    """A file that it loads in place of those, where that exists."""
    user_fallback: str = ""
    """A file that it loads only while those do not exist."""
    imports_in: tuple[str, ...] = ()
    """The files in which it follows `@path`."""
    imports_above_start: bool = True
    """Whether it follows, unasked, an import of a file above the folder it was started in."""
    subfolders_on_read: bool = True
    """Whether reading a file loads the instructions of that file's folders."""
    bridges: tuple[str, ...] = ()
    """Where an import of AGENTS.md can go, best first. Empty when it needs none."""
    private_bridge: str = ""
    """The same, for a set-up that changes no tracked file."""
    names_setting: tuple[str, tuple[str, ...]] | None = None
    """The JSON file and key with which a project can name other files for it to load."""
    rule_folders: tuple[RuleFolder, ...] = ()
    """The folders of scoped rules that it reads, its own first."""
    cap: int | None = None
    """The bytes of project instructions after which it cuts the rest."""
    observed: bool = True
    """False when these facts come from the vendor's documentation only."""

    def user_path(self, name: str) -> str:
        """Where a file that is named from the home folder really is."""
        variable, stands_for = self.user_folder
        if name.startswith(stands_for) and (folder := os.environ.get(variable)):
            return os.path.join(os.path.abspath(folder), name.removeprefix(stands_for))
        return os.path.expanduser(f"~/{name}")


class IgnoreFile(NamedTuple):
    """A list of paths that a program hides from its model, in gitignore syntax."""

    path: str
    reader: str
    always: bool = False
    """Written even where the harness is not set up: a hidden secret should not wait for `init`."""
    order: int = 9
    """Its place when these files are listed."""


class DenyList(NamedTuple):
    """An array in a JSON settings file, with one entry for each hidden pattern."""

    path: str
    reader: str
    key: tuple[str, ...]
    entry: str
    """With `{}` for the pattern."""
