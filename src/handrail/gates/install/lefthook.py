"""Our entry in lefthook's YAML, put in and taken out by line so that the rest stays as typed.

lefthook writes its hooks anew at each install, and has each read the file that `rc` names, so that
is where the entry goes. A command is second best, for when `rc` is taken: lefthook skips commands
when it sees no changed files, or when the stage says so.
"""

from __future__ import annotations

import re

from handrail.edits import regions
from handrail.gates.install.scripts import FIND_LAUNCHER

CONFIGS = tuple(
    f"{start}lefthook.{end}" for start in ("", ".", ".config/") for end in ("yml", "yaml")
)
RC = "lefthook.rc"
"""In the clone's state."""
_RC_PATH = f'"$(git rev-parse --git-common-dir)/handrail/{RC}"'
READS_RC = f"[ -f {_RC_PATH} ] && . {_RC_PATH}\n"
"""The line that lefthook then puts in its hooks."""
_MARK = " # handrail"
_ARGUMENTS = {"pre-commit": "", "commit-msg": ' "{1}"', "pre-push": ' "{1}" "{2}"'}


def _entry(stage: str) -> list[str]:
    call = f'"$handrail_hook" {stage}{_ARGUMENTS[stage]}'
    lines = ["handrail:", "  run: |", f'    {FIND_LAUNCHER}; [ ! -x "$handrail_hook" ] || {call}']
    return [*lines, "  use_stdin: true"] if stage == "pre-push" else lines


def has_rc(text: str) -> bool:
    return f"/handrail/{RC}" in text


def with_rc(text: str, name: str) -> str | None:
    """None when the config has an `rc` of its own, or is not written as a plain block."""
    import yaml

    from handrail.core import yamlio

    nodes = yamlio.load(text, name).nodes
    root = nodes.get(())
    if ("rc",) in nodes or not isinstance(root, yaml.MappingNode) or root.flow_style:
        return None
    first = root.value[0][0].start_mark
    # A formatter folds no literal block. A mark on the block's own line would be part of its text.
    block = _inserted(text, ["rc: |-", f"  {_RC_PATH}"], first.line, first.column)
    return block.replace(_RC_PATH + _MARK, _RC_PATH)


def has_entry(text: str, stage: str) -> bool:
    return (
        re.search(rf"""(?m)^[^#\n]*(?:handrail_hook\\?"|handrail git-hook) {stage}\b""", text)
        is not None
    )


def with_entry(text: str, stage: str, name: str) -> str | None:
    """None when the stage is not written as a plain block."""
    import yaml  # slow to load, and `check` needs only `has_entry`

    from handrail.core import yamlio

    nodes, lines = yamlio.load(text, name).nodes, _entry(stage)
    parent = nodes.get((stage, "commands"))
    if parent is None:
        parent, lines = nodes.get((stage,)), ["commands:", *(f"  {line}" for line in lines)]
    if not isinstance(parent, yaml.MappingNode) or parent.flow_style:
        return None
    first = parent.value[0][0].start_mark
    is_shared = sum(node is parent for node in nodes.values()) > 1
    if is_shared or (stage, "commands", "handrail") in nodes:
        return None
    return _inserted(text, lines, first.line, first.column)


def _inserted(text: str, lines: list[str], at: int, column: int) -> str:
    rows, newline = text.split("\n"), regions.newline_of(text)[:-1]
    while at and rows[at - 1].lstrip().startswith("#"):  # a comment stays with the key below it
        at -= 1
    rows[at:at] = [" " * column + line + _MARK + newline for line in lines]
    return "\n".join(rows)


def without_entries(text: str) -> str:
    kept: list[str] = []
    for row in reversed(text.split("\n")):
        below = next((line for line in reversed(kept) if line.strip()[:1] not in "#"), "")
        if not row.rstrip("\r").endswith((_MARK, f" {_RC_PATH}")):
            kept.append(row)
        elif row.strip().startswith("commands:") and _depth(below) > _depth(row):
            kept.append(row.replace(_MARK, ""))  # it has gained commands that are not ours
    return "\n".join(reversed(kept))


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" "))
