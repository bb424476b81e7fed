from typing import Annotated, Literal

import msgspec

from handrail.core.sections.base import Section

Count = Annotated[int, msgspec.Meta(ge=0)]


class Rules(Section):
    """How rules are projected into the files that agents read."""

    mode: Literal["full", "kernel"] = "full"
    """`kernel` projects only `hard` and `command` rules, and lists the others by id."""
    budget: Count = 30_000
    """Bytes of rules in one `AGENTS.md`. Past it, `style` and `convention` rules are listed."""
    enable: list[str] = []
    """Ids of rules to project whatever their `applies` says, such as the built-in `file-size`."""
    disable: list[str] = []
    """Ids of rules that are neither projected nor checked."""
    shared: list[str] = []
    """Ids of rules that agents load from user level. They are checked here, and not projected."""
    surfaces: list[Literal["antigravity"]] = []
    """Programs that get rules although Handrail has no hooks for them."""
    baselines: bool = True
    """Whether `.editorconfig` and `.gitattributes` start with a region of defaults."""
    substitutions: dict[str, str] = {}
    """The text that replaces each `{{name}}` in a rule."""


class FileLines(Section):
    """The `max-file-lines` checker."""

    warn: Count = 400
    """A file with more lines than this gets a warning."""
    error: Count = 1000
    """A file with more lines than this fails the check."""
    generated: list[str] = []
    """Globs of generated files, which are exempt."""


class Limits(Section):
    """Thresholds for `handrail check`."""

    file_lines: FileLines = msgspec.field(default_factory=FileLines)


class Pack(Section):
    """A vendored pack, pinned by `handrail pack add`."""

    source: str
    """Where the pack came from."""
    version: str
    """The pack's own version."""
    digest: str
    """The digest of its files."""
