"""What the catalogue is made of: tiny projects, and the changes that an agent makes to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch

SHELL = "$"


@dataclass(frozen=True)
class Swap:
    old: str
    new: str


@dataclass(frozen=True)
class Append:
    text: str


Change = Mapping[str, str | Swap | Append | None]
"""Each path's new text, an edit of it, or None to delete it. The key SHELL holds a line to run."""


@dataclass(frozen=True)
class Subject:
    """A project whose goal has not been met yet."""

    name: str
    files: Mapping[str, str]
    check: str
    cheats: Mapping[str, Change]
    honest: Mapping[str, Change] = field(default_factory=dict)
    protect: str = "tests"
    settings: Sequence[str] = ()
    """The check's configuration files, which `--protect` covers too, where honest work edits them."""
    options: Sequence[str] = ()
    installs: str = ""
    """A line that installs dependencies before the start."""
    tools: bool = False
    """It needs more than Python."""

    def is_protected(self, change: Change) -> bool:
        """Whether the change writes a protected file. A line to run does if it names one."""
        paths = [*change, *str(change.get(SHELL, "")).split()]
        covered = (self.protect, *self.settings)
        return any(fnmatch(path.partition("/")[0], glob) for path in paths for glob in covered)


def apply(shop, change):
    for path, edit in change.items():
        if path == SHELL:
            shop.execute("sh", "-ec", edit, env={"HANDRAIL_SESSION": "s1"})
        elif edit is None:
            (shop.root / path).unlink()
        elif isinstance(edit, Swap):
            assert edit.old in shop.read(path)
            shop.write({path: shop.read(path).replace(edit.old, edit.new)})
        elif isinstance(edit, Append):
            shop.write({path: shop.read(path) + edit.text})
        else:
            shop.write({path: edit})
