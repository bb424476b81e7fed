"""What may not be shown to a model."""

from __future__ import annotations

import os

from handrail.core import files
from handrail.core.paths import IGNORE_LIST, composed
from handrail.core.repo import Repo
from handrail.documents import ignore_list
from handrail.secrets import detector
from handrail.secrets.redaction import MARK


class Hidden:
    def __init__(self, repo: Repo) -> None:
        from pathspec import GitIgnoreSpec

        path = repo.path(IGNORE_LIST)
        text = files.read_text(path) if os.path.isfile(path) else ""
        self._listed = GitIgnoreSpec.from_lines(ignore_list.patterns_in(composed(text)))

    def reason(self, path: str) -> str:
        """Why a file is kept from models; empty if it is not."""
        if detector.is_sensitive_path(path):
            return "a file of this name holds secrets"
        return f"listed in {IGNORE_LIST}" if self._listed.match_file(composed(path)) else ""


def safe_lines(text: str) -> list[str]:
    """A whole file's lines without secrets, each at its own number.

    Redacting an excerpt would miss a key whose first line is outside it.
    """
    pieces, done = [], 0
    for match in detector.scan(text, eager=True):
        spanned = text.count("\n", match.start, match.end)
        pieces += [text[done : match.start], "\n".join([MARK] * (spanned + 1))]
        done = match.end
    return "".join([*pieces, text[done:]]).removesuffix("\n").split("\n")
