from typing import Annotated, Literal

import msgspec

from handrail.core.sections.base import Section

Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]


class Gate(Section):
    """One gate in full. With none of `run`, `staged`, `script` and `builtin`, its name decides."""

    run: str = ""
    """A shell line."""
    staged: str = ""
    """A shell line that is given the changed files as arguments, such as `ruff format --check`."""
    script: str = ""
    """The name of a script in `package.json`."""
    builtin: str = ""
    """A check inside Handrail: `secret-scan` or `conventional-commit`."""
    paths: list[str] = []
    """Run only when a changed file matches one of these globs, taken from the repository's root."""
    cwd: str = ""
    """The folder to run in. Without `paths`, the gate runs only when something in it changed."""
    timeout: Seconds | None = None
    """Seconds after which this gate fails. Default: `gates.timeout`."""


class SecretScan(Section):
    """The `secret-scan` gate and `handrail secrets`."""

    ignore: list[str] = []
    """Globs of files that are not scanned, taken from the repository's root."""


class Gates(Section):
    """What must pass before a commit or a push."""

    pre_commit: list[str] = []
    """The gates that run before a commit."""
    commit_msg: list[str] = []
    """The gates that judge a commit's message. A command finds the message's file in `$1`."""
    pre_push: list[str] = []
    """The gates that run before a push."""
    evidence: Literal["warn", "block"] = "warn"
    """What happens to a commit message that claims a passing run with no record of one."""
    timeout: Seconds = 600
    """Seconds after which a gate fails."""
    commands: dict[str, str | Gate] = {}
    """Each gate by name: a shell line, or a table. An entry overrides a built-in gate's name."""
    secret_scan: SecretScan = msgspec.field(default_factory=SecretScan)
