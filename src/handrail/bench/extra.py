"""The libraries that come with `handrail[bench]`."""

from __future__ import annotations

from importlib.util import find_spec

from handrail.core.errors import Refused


def require(*modules: str) -> None:
    """Call it before anything is spent, and before importing `report` or `plot`."""
    if missing := [name for name in modules if find_spec(name) is None]:
        raise Refused(
            "missing-extra",
            f"This needs {' and '.join(missing)}, from Handrail's `bench` extra.",
            hint="Install Handrail with it, as in `pip install 'handrail[bench]'`.",
        )
