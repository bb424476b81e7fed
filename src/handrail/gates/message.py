"""A commit's message: what git will store of it, and which of its words git wrote."""

from __future__ import annotations

import os
import re

from handrail.core import files, git
from handrail.core.errors import Refused
from handrail.core.repo import Repo

_AUTOMATIC_MARKS = "#;@!$%^&|:"
_SCISSORS = f" {'-' * 24} >8 {'-' * 24}"
_CONVENTIONAL = re.compile(r"[a-zA-Z]+(\([^()]+\))?!?: \S")
_GITS_SUBJECT = re.compile(
    r"""(Revert|Reapply) "|(fixup|squash|amend)! |Squashed (commit of the following:|'.*' c)"""
    r"|Merge ((remote-tracking )?branch(es)? '|(tag|commit)s? '|pull request |\S+( into \S+)?$)"
    r"|Add '.*' from commit '"
)
# The earlier messages that `merge --squash` and `merge --log` list.
_LISTED = re.compile(r"(?m)^commit [0-9a-f]{40,}\n(?:\w+: .*\n)+(?:\n|    .*)*|^\* .*:(?:\n  .*)+")


def read(repo: Repo, path: str) -> str:
    """The message in a file, as git will store it."""
    if (data := files.read_bytes(path)) is None:
        hint = "Name the file that holds the commit message."
        raise Refused("no-message", f"{path} does not exist.", hint=hint)
    text = data.decode("utf-8-sig", "replace")  # git allows any 8-bit encoding
    if "\0" in text:
        raise Refused("not-utf8", f"{path} is not UTF-8 text.", hint="Save the file as UTF-8.")
    found = git.maybe(repo, "config", "--get-regexp", r"^(commit\.cleanup|core\.comment)") or ""
    config = dict(line.partition(" ")[::2] for line in found.splitlines())
    return cleaned(
        text,
        mark=config.get("core.commentstring") or config.get("core.commentchar") or "#",
        mode=config.get("commit.cleanup", "default"),
        edited=os.environ.get("GIT_EDITOR") != ":",  # how git tells a hook that it opened none
    )


def cleaned(text: str, *, mark: str = "#", mode: str = "default", edited: bool = True) -> str:
    """What git's `cleanup` mode leaves. By default, comments go only from an edited message."""
    lines = [line.rstrip() for line in text.strip().split("\n")]
    if mark == "auto":  # git picks one that starts no line of the message, for its own last lines
        last = next((line for line in lines if line[1:] == _SCISSORS), lines[-1])
        mark = last[0] if last and last[0] in _AUTOMATIC_MARKS else "#"
    if mark + _SCISSORS in lines:
        lines = lines[: lines.index(mark + _SCISSORS)]
    if mode == "strip" or (mode == "default" and (edited or mark in lines)):
        lines = [line for line in lines if not line.startswith(mark)]
    return "\n".join(lines).strip()


def is_conventional(message: str) -> bool:
    """Whether the subject reads `type(scope): words`, or is one that git writes itself."""
    subject = message.partition("\n")[0]
    return bool(_CONVENTIONAL.match(subject) or _GITS_SUBJECT.match(subject))


def own_words(message: str) -> str:
    """Without what git quoted from other commits."""
    subject, _, body = message.partition("\n")
    return _LISTED.sub("", body) if _GITS_SUBJECT.match(subject) else message
