"""Reading one Markdown file: the checks of its place, size and encoding, and its front matter."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from handrail.core import files, paths, strings
from handrail.core.errors import Refused
from handrail.core.problems import Problem
from handrail.core.repo import Repo
from handrail.documents import markdown

MAX_BYTES = 4 * 1024 * 1024
MAX_WORKING_BYTES = 1024 * 1024
"""For plans and journal entries, which agents write and Handrail reads far more often."""
OUTSIDE = "outside-link"
BAD_FRONT_MATTER = "bad-yaml"


@dataclass(frozen=True)
class Document:
    path: str
    text: str = ""
    """The whole file, with `\\n` line ends and no byte-order mark. Empty when it is refused."""
    front: dict[str, Any] = field(default_factory=dict)
    """As it was typed: every scalar is a string or None."""
    key_lines: dict[str, int] = field(default_factory=dict)
    body: str = ""
    """The text after the front matter; all of it when the front matter cannot be read."""
    problem: Problem | None = None

    @property
    def outline(self) -> markdown.Outline:
        return markdown.parse(self.body)

    @property
    def title(self) -> str:
        """The heading that the body opens with, or nothing."""
        heading = self.outline.title
        return heading.title if heading else ""

    @property
    def sections(self) -> list[markdown.Section]:
        return self.outline.sections

    @cached_property
    def first_line(self) -> int:
        """The number, in the file, of the body's first line."""
        return self.text.count("\n") - self.body.count("\n") + 1

    def sound(self) -> Document:
        """Itself, unless it has a problem, which is then raised."""
        if self.problem:
            raise Refused(self.problem.code, self.problem.message, hint=self.problem.remedy)
        return self


def read(repo: Repo, path: str, limit: int = MAX_BYTES) -> Document:
    """A file of the project, by its path from the root. What is wrong is in `problem`."""
    if problem := outside_link(repo, path):
        return Document(path, problem=problem)
    return read_file(repo.path(path), path, limit)


def outside_link(repo: Repo, path: str) -> Problem | None:
    """A link, or a linked folder above a file, must not bring private text to an agent."""
    real = repo.relative(path)
    if real is not None and not paths.is_within(real, ".git", paths.LOCAL):
        return None
    how = "this is a link that" if os.path.islink(repo.path(path)) else "a linked folder above it"
    remedy = "Copy it here: a colleague's clone would not have it."
    return Problem(OUTSIDE, "warning", path, None, f"{how} leads out of the repository", remedy)


def read_file(file: str, name: str, limit: int = MAX_BYTES) -> Document:
    """A file whose place the caller vouches for. Messages call it `name`."""
    if os.path.exists(file) and not os.path.isfile(file):  # a pipe would never end
        return _refused("unreadable", name, None, "this is not a file", "Rename or remove it.")
    try:
        with open(file, "rb") as opened:
            return from_bytes(opened.read(limit + 1), name, limit)
    except OSError as error:
        code = "missing" if isinstance(error, FileNotFoundError) else "unreadable"
        detail = f"it cannot be read: {error.strerror}"
        return _refused(code, name, None, detail, "Check the file and its permissions.")


def from_bytes(data: bytes, name: str, limit: int = MAX_BYTES) -> Document:
    if len(data) > limit:
        detail = f"it is larger than the limit of {limit // 1024} KiB"
        return _refused("too-large", name, None, detail, "Shorten the file or split it.")
    try:
        return parse(data.decode("utf-8-sig"), name)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        return _refused("not-utf8", name, line, "this is not UTF-8 text", "Save the file as UTF-8.")


def parse(text: str, name: str) -> Document:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if _is_pasted_with_its_fence(text):
        detail = "the whole document is inside a code block"
        return _refused("fenced", name, 1, detail, strings.stumbling_block("```"))
    if not text.lstrip().startswith("---"):
        return Document(name, text, body=text)
    from handrail.core import yamlio  # a hook that meets no front matter never loads YAML

    try:
        front, body = yamlio.split_front_matter(text, name)
    except yamlio.BadYaml as error:
        problem = Problem(BAD_FRONT_MATTER, "error", name, error.line, error.problem, error.hint)
        return Document(name, text, body=text, problem=problem)
    if front is None:
        return Document(name, text, body=text)
    return Document(name, text, front.value, {key: front.line((key,)) for key in front.value}, body)


def _is_pasted_with_its_fence(text: str) -> bool:
    """As a chat shows a document. Its front matter and its headings would all be read as code."""
    if not (text.startswith("```") and text.rstrip().endswith("```")):
        return False
    fence, first, second, *_ = [*map(str.rstrip, text.split("\n", 3)), "", ""]
    language = fence.lstrip("` ")
    has_title = not language and first.startswith("# ") and not second
    return language in ("markdown", "md") or first == "---" or has_title


def listed(repo: Repo, folder: str) -> tuple[list[str], list[Problem]]:
    """The Markdown files in a folder; or none, and why, when the folder is a link to elsewhere."""
    names = files.names_in(repo.path(folder))
    if names and (problem := outside_link(repo, folder)):
        return [], [problem]
    found = [os.path.normpath(f"{folder}/{name}") for name in names if name.lower().endswith(".md")]
    return [path for path in found if not os.path.isdir(repo.path(path))], []


def _refused(code: str, name: str, line: int | None, detail: str, remedy: str) -> Document:
    return Document(name, problem=Problem(code, "error", name, line, detail, remedy))
