"""Reading the bench's JSON files, which travel through git and CI artifacts."""

from __future__ import annotations

from typing import Any, TypeVar

import msgspec

from handrail.core import files, state
from handrail.core.errors import Refused

SIZE_LIMIT = 64 * 1024 * 1024

T = TypeVar("T")
RawRecord = dict[str, Any]
"""JSON as it was read, kept so that a newer version's keys survive a rewrite."""


def parse(data: bytes, name: str, shape: type[T], version: int, hint: str) -> tuple[T, RawRecord]:
    """The checked value, and the document with the keys that this version does not know."""
    if len(data) > SIZE_LIMIT:
        raise Refused("too-large", f"{name} is larger than {SIZE_LIMIT >> 20} MiB.", hint=hint)
    text = files.decode(data, name)
    try:
        document = msgspec.json.decode(text)
        if not isinstance(document, dict) or not isinstance(document.get("version"), int):
            raise msgspec.ValidationError("it has no format version")
        state.refuse_newer(name, document["version"], version)
        return msgspec.convert(document, shape), document
    except (msgspec.DecodeError, RecursionError) as error:
        why = "it has merge conflicts" if "\n<<<<<<<" in text else str(error)
        raise Refused("bench-file-invalid", f"{name} cannot be read: {why}.", hint=hint) from None
