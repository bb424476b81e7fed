"""Deciding from its words alone that a shell line needs no parse. Hot path."""

from __future__ import annotations

LIMIT = 200_000
"""The longest line, in characters, that the guards read."""

WRITERS = frozenset(
    {"chmod", "cp", "dd", "install", "ln", "mv", "patch", "rm", "rsync", "shred", "sponge"}
    | {"tee", "touch", "truncate", "unlink"}
)
DELETERS = frozenset({"rimraf", "rm", "rsync", "shred", "unlink"})
OTHER_CLIENTS = frozenset({"gt", "hub", "jj", "sl"})
"""Programs that push without calling `git push` in the line."""
IN_PLACE_EDITORS = frozenset({"gsed", "perl", "ruby", "sed"})
READ_ONLY_GIT = frozenset(
    {"blame", "describe", "diff", "grep", "help", "log", "ls-files", "rev-parse", "show", "status"}
)

_FLATTEN = str.maketrans(dict.fromkeys("\"'\\") | dict.fromkeys(";&|()<>`{},=$!", " "))
_HARMLESS_REDIRECTS = (">&1", ">&2", ">/dev/null", "> /dev/null")
_ALWAYS = (
    "handrail_",
    "handrail-hook",
    "simt_allow",
    "hookspath",
    "-delete",
    "uninstall",
    "--admin",
)
_PACKAGERS = ("apt", "brew", "bun", "cargo", "gem", "go", "make", "npm", "pip", "pnpm", "yarn")
_TEST_WORDS = ("test", "tests", "jest", "mocha", "rspec", "phpunit", "tox", "nox", "bats")
_READERS = ("cat", "cd", "echo", "find", "git", "grep", "head", "ls", "mkdir", "rg", "sed", "test")
_BREAKS = str.maketrans(dict.fromkeys(";&|()", "\n") | dict.fromkeys("'\"", " "))


def words(text: str) -> list[str]:
    """The line's words without quotes, escapes, operators or leading folders."""
    flat = text.replace("\\\n", "").translate(_FLATTEN)
    return [word.rpartition("/")[2] for word in flat.split()]


def commands(text: str) -> list[list[str]]:
    """The words of each command, taking every operator for one, even in quotes."""
    return [part.split() for part in text.translate(_BREAKS).split("\n") if part.strip()]


def mentions(text: str, *wanted: str) -> bool:
    """Whether a parse of the line could hold all of these words, which are in lower case."""
    return "$'" in text or set(wanted) <= set(words(text.lower()))


def may_matter(text: str) -> bool:
    """False only for a line that no policy could refuse."""
    if len(text) > LIMIT:
        return True
    for redirect in _HARMLESS_REDIRECTS:
        text = text.replace(redirect, " ")
    lowered = text.translate(_FLATTEN).lower()
    if ">" in text or "$'" in text or any(mark in lowered for mark in _ALWAYS):
        return True
    found = words(text)
    in_place = any(word[:1] == "-" and ("i" in word or "I" in word) for word in found)
    assigns = "=" in text or "\\" in text  # `g=git; status=1; $g push`, `printf 'ls\ngit push'`
    for before, word, following in zip(["", *found], found, [*found[1:], ""], strict=False):
        if word == "install" and before in _PACKAGERS:
            continue
        if word.partition(".")[0].partition("@")[0].endswith("handrail"):
            return True
        if word in OTHER_CLIENTS and ("push" in found or "submit" in found):
            return True
        if word in WRITERS or word in DELETERS or (in_place and word in IN_PLACE_EDITORS):
            return True
        if word.endswith("git") or word.startswith("git-"):
            is_plain = f"git {following}" in text if assigns else True
            if not (following in READ_ONLY_GIT and is_plain):
                return True
    return False


def may_run_tests(command: str, configured: str) -> bool:
    """`tests/` and `test_price.py` are paths, and most commands that say `test` only name one."""
    if configured and configured in command:
        return True
    for part in commands(command):
        found = [word.partition(":")[0].removesuffix(".sh") for word in part]
        if found[0] not in _READERS and any(w.endswith(_TEST_WORDS) for w in found):
            return True
    return False
