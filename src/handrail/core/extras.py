"""The heavy libraries that only some commands need, each group installed as an extra."""

from __future__ import annotations

from importlib.util import find_spec

from handrail.core.errors import Refused


def missing(extra: str, *modules: str) -> Refused | None:
    if not (absent := [name for name in modules if find_spec(name) is None]):
        return None
    return Refused(
        "missing-extra",
        f"This needs {' and '.join(absent)}, from Handrail's `{extra}` extra.",
        hint=f"Install Handrail again with it. In its clone: `uv tool install '.[{extra}]'`.",
    )


def require(extra: str, *modules: str) -> None:
    if error := missing(extra, *modules):
        raise error
