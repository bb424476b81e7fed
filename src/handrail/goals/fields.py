"""Reading typed values out of a contract's YAML, noting where each mistake is."""

from __future__ import annotations

import difflib
import math
from typing import Any

from msgspec import Struct

from handrail.core import patterns, yamlio
from handrail.core.errors import Refused


class Issue(Struct, frozen=True):
    level: str
    path: str
    message: str
    hint: str
    file: str
    line: int

    def __str__(self) -> str:
        field = f" {self.path}:" if self.path else ""
        return f"{self.file}:{self.line}: {self.level}:{field} {self.message} {self.hint}"


class Fields:
    """One mapping. A reader that meets a mistake notes it and returns the default."""

    def __init__(
        self, document: yamlio.Document, file: str, issues: list[Issue], path: yamlio.Path = ()
    ) -> None:
        self._document, self._file, self._issues, self._path = document, file, issues, path
        value = document.value
        for key in path:
            value = value.get(key) if isinstance(value, dict) else value and value[key]
        self.is_mapping = isinstance(value, dict)
        self.values: dict[str, Any] = value if self.is_mapping else {}

    def error(self, key: str, message: str, hint: str, *, name: str = "") -> None:
        self._note("error", key, message, hint, name)

    def warn(self, key: str, message: str, hint: str) -> None:
        self._note("warning", key, message, hint, "")

    def _note(self, level: str, key: str, message: str, hint: str, name: str) -> None:
        path = (*self._path, key) if key else self._path
        dotted = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
        line = self._document.line(path)
        self._issues.append(Issue(level, name or dotted[1:], message, hint, self._file, line))

    def only(self, *known: str) -> None:
        """Unknown keys are ignored, but a misspelt `protect` must not go unseen."""
        for key in self.values:
            if key not in known:
                close = difflib.get_close_matches(key, known, n=1)
                hint = f"Did you mean `{close[0]}`?" if close else "Free-form data goes in `meta`."
                self.warn(key, f"`{key}` is not a field here, and is ignored.", hint)

    def _at(self, *keys: str | int) -> Fields:
        return Fields(self._document, self._file, self._issues, (*self._path, *keys))

    def section(self, key: str, *known: str) -> Fields:
        if not isinstance(self.values.get(key, {}), dict | None):
            self.error(key, f"`{key}` must be a mapping.", f"Its keys are {', '.join(known)}.")
        inner = Fields(yamlio.Document(), self._file, self._issues)
        if isinstance(self.values.get(key), dict):
            inner = self._at(key)
        inner._document, inner._path = self._document, (*self._path, key)
        inner.only(*known)
        return inner

    def items(self, key: str, example: str) -> list[Fields]:
        value = self.values.get(key) or []
        if not isinstance(value, list):
            self.error(key, f"`{key}` must be a list.", f"Start each item with `- `: {example}")
            return []
        found = [self._at(key, index) for index in range(len(value))]
        for item in found:
            if not item.is_mapping:
                item.error("", "This item must be a mapping.", f"For example: {example}")
        return [item for item in found if item.is_mapping]

    def text(self, key: str, required: str = "") -> str:
        """`required` is the hint for when the value is missing."""
        value = self.values.get(key)
        if not isinstance(value, str | None) or "\0" in (value or ""):
            self.error(key, f"`{key}` must be text.", "Put the value in quotes.")
            return ""
        value = (value or "").strip()
        if required and not value:
            self.error(key, f"`{key}` is missing.", required)
        return value

    def texts(self, key: str, required: str = "") -> tuple[str, ...]:
        value = self.values.get(key) or []
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str | None) and "\0" not in (item or "") for item in values):
            hint = "Put quotes around an item that holds `: `."
            self.error(key, f"`{key}` must be a list of texts.", hint)
            return ()
        found = tuple(item.strip() for item in values if item and item.strip())
        if required and not found:
            self.error(key, f"`{key}` needs at least one item.", required)
        return found

    def choice(self, key: str, choices: tuple[str, ...], default: str | None = None) -> str:
        """The default is the first choice, unless one is given."""
        value = self.text(key)
        if value and value not in choices:
            self.error(key, f"`{value}` is not a value of `{key}`.", f"Use {either(choices)}.")
        return value if value in choices else choices[0] if default is None else default

    def flag(self, key: str, default: bool) -> bool:
        value = self.text(key).lower()
        if value not in ("", "true", "false"):
            self.error(key, f"`{key}` is neither true nor false.", "Write `true` or `false`.")
        return {"true": True, "false": False}.get(value, default)

    def whole(self, key: str, least: int, most: int) -> int | None:
        if not (value := self.text(key)):
            return None
        if value.isascii() and value.isdigit() and len(value) < 16 and least <= int(value) <= most:
            return int(value)
        self.error(key, f"`{value}` is out of range.", f"Use a whole number, {least} to {most}.")
        return None

    def positive(self, key: str, hint: str, read: Any = float) -> float | None:
        if not (value := self.text(key)):
            return None
        try:
            number = float(read(value) or 0)
        except ValueError:
            number = 0
        if number > 0 and math.isfinite(number) and number < 1e15:
            return number
        self.error(key, f"`{value}` is not a positive amount.", hint)
        return None

    def regex(self, key: str, required: str = "") -> str:
        value = self.text(key, required)
        try:
            patterns.compile_user(value)
        except Refused as error:
            self.error(key, error.message, error.hint)
        return value


def either(choices: tuple[str, ...]) -> str:
    return ", ".join(f"`{choice}`" for choice in choices[:-1]) + f" or `{choices[-1]}`"
