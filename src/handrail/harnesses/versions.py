"""Which version of a harness is on PATH, and how it stands to those that the tests run."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from functools import cache
from typing import Literal

from handrail.testing import checks

Standing = Literal["tested", "newer", "older", "unsupported", "untested"]

_SECONDS = 30
_NUMBER = re.compile(r"(?<![\d.])\d+\.\d+\.\d+")


@cache
def of_program(program: str) -> str:
    """Empty when it does not say in time. It starts outside any project, to load none of one."""
    result = checks.run(f"{shlex.quote(program)} --version", "/", timeout=_SECONDS)
    found = _NUMBER.search(result.stdout) if result.exit == 0 else None
    return found[0] if found else ""


def standing(version: str, tested: Sequence[str]) -> tuple[Standing, str]:
    """Also the tested version of the same line. A line is all versions with one first number."""
    own = _numbers(version)
    nearest = next((one for one in tested if _numbers(one)[0] == own[0]), "")
    if not nearest:
        return ("unsupported" if tested else "untested"), ""
    if own == _numbers(nearest):
        return "tested", nearest
    return ("newer" if own > _numbers(nearest) else "older"), nearest


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
