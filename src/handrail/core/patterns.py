"""Regular expressions that users wrote. RE2 runs in linear time, so none can hang a hook."""

from __future__ import annotations

from typing import Any

from handrail.core.errors import Refused


def compile_user(pattern: str) -> Any:
    """Compile with `^` and `$` matching at each line. The result works like an `re.Pattern`."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?m){pattern}", options)
    except re2.error as error:
        why = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise Refused(
            "bad-regex",
            f"`{pattern}` is not a usable regular expression: {str(why).replace('(?m)', '')}.",
            hint="Use RE2 syntax, which has no lookaround and no backreferences.",
        ) from None
