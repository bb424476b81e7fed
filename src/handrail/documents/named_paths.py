"""The project's files that a document names in its prose."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from functools import cached_property

from handrail.core import git, globs
from handrail.core.repo import Repo
from handrail.documents import markdown

_WORD = re.compile(r"(?<![\w./@:*-])[\w.@*/-]{3,200}")
_ENDING = re.compile(r"[\w*]\.[A-Za-z]\w{0,9}$")
_NOT_CHOSEN = ("rejected", "alternativ", "considered", "pros and cons")
_MOST = 40
_MOST_ALIKE = 3


class Finder:
    """Lists the project's files once, for all the documents that it is asked about."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in git.tracked(self._repo) if self._repo.git_dir else ():
            found[os.path.basename(path)].append(path)
        return found

    def named_in(self, outline: markdown.Outline, folder: str) -> list[str]:
        """Code blocks are examples, and options that lost govern nothing, so both are passed by."""
        lines = outline.without("fence", "indented", "comment").split("\n")
        for heading, end, _ in outline.sections:
            if heading.level > 1 and heading.title.lower().startswith(_NOT_CHOSEN):
                lines[heading.start : end] = [""] * (end - heading.start)
        text = "\n".join(lines)
        words = dict.fromkeys(
            (m[0].rstrip("."), text[m.start() - 1] == "`") for m in _WORD.finditer(text)
        )
        found = (p for word, is_code in words for p in self._resolve(word, folder, is_code=is_code))
        return list(dict.fromkeys(found))[:_MOST]

    def _resolve(self, word: str, folder: str, *, is_code: bool) -> list[str]:
        word = word if is_code else word.strip("*")
        path = os.path.normpath(f"{folder}/{word}" if word.startswith("../") else word)
        top, slash, _ = path.partition("/")
        # Other documents are cited, not governed. Without a slash, `Next.js` is a name.
        if not (slash or is_code) or top in ("", "..") or path.lower().endswith(".md"):
            return []
        if not _ENDING.search(path) and globs.is_literal(path):
            # A top folder, such as `src/`, would bring the record to every edit.
            is_folder = (
                slash and not folder.startswith(path) and os.path.isdir(self._repo.path(path))
            )
            return [path] if is_folder else []
        if os.path.isfile(self._repo.path(path)):
            return [path]
        ends = [p for p in self._by_name.get(os.path.basename(path), ()) if p.endswith(f"/{path}")]
        if 0 < len(ends) <= (_MOST_ALIKE if slash else 1):
            return ends
        # A file that is not there may yet be written.
        return [path] if slash and os.path.isdir(self._repo.path(top)) else []
