"""Which `handrail` commands are the owner's alone. Hot path."""

from __future__ import annotations

from handrail.harnesses import slash_commands
from handrail.harnesses.events import without_editor_context
from handrail.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_LONGEST_LINE = 20_000
"""Of a command in a prompt. Splitting takes the square of the longest word's length."""
_YES = ("--yes", "-y")
# Each command, with the words that make it the owner's. Without any, it always is.
_OWNERS: dict[tuple[str, ...], tuple[str, ...]] = {
    **{("goal", verb): () for verb in ("start", "pause", "resume", "approve", "reject")},
    **{("goal", verb): () for verb in ("abort", "archive", "run")},
    ("goal", "new"): ("--start",),
    ("goal", "amend"): ("confirm", "--confirm", "--baseline", "--decline", *_YES),
    ("allow",): (),
    ("init",): ("--global",),
    ("uninstall",): _YES,
    ("undo",): _YES,
    ("rewind",): _YES,
    ("import",): _YES,
    ("upgrade",): _YES,
    **{("shared", verb): _YES for verb in ("install", "remove")},
    **{("pack", verb): _YES for verb in ("add", "update", "remove", "publish")},
    ("doctor",): ("--fix",),
    ("report",): ("--mine",),
    ("team", "push"): (),
    ("ledger", "tombstone"): (),
    ("ledger", "compact"): ("--apply", *_YES),
    ("slice", "start"): _YES,  # with a check, a slice is a goal
}
# Each command that only shows something, with how many operands it takes.
_LISTINGS: dict[tuple[str, ...], int] = {
    **{(name,): 0 for name in ("status", "doctor", "resume", "evidence", "lessons", "lease")},
    **{(name,): 0 for name in ("show", "coverage", "tokens", "uninstall", "undo")},
    **{(name,): 1 for name in ("why", "explain", "trace", "allow")},
    **{(name, "status"): 0 for name in ("plan", "work", "chat", "hooks", "agent-hooks")},
    **{(name, "list"): 0 for name in ("goal", "work", "lessons", "rules", "pack")},
    **dict.fromkeys((("goal", "status"), ("plan", "next"), ("rules", "show")), 1),
    ("chat", "sessions"): 0,
    ("rewind",): 2,
    ("recall",): 12,
}
_FLAGS = ("--json", "--pretty", "--diff", "--start", "--force", "--baseline", *_YES)
_PROGRAMS = ("handrail", "handrail.__main__", "handrail.cli.entry")


def is_handrail(program: str) -> bool:
    """`uvx` and `pipx run` take a version after the name."""
    return program.partition("@")[0].partition("=")[0] in _PROGRAMS


def named(arguments: Sequence[str]) -> list[str]:
    """The command, its subcommand and the rest, without the options that may come before them."""
    return [word for word in arguments if word not in ("--json", "--pretty", "--")]


def is_owner_only(arguments: Sequence[str]) -> bool:
    words = named(arguments)
    if _has_flag(arguments, "--help", "-h", "--dry-run"):
        return False
    if words[:1] == ["allow"]:  # listing and ending take nothing away from the owner
        return bool(words[1:]) and not _has_flag(arguments, "--end")
    if words[:2] == ["work", "visibility"]:
        return bool(Options(words[2:], "--work --session").operands)
    if words[:2] == ["slice", "start"] and not any(word.startswith("--check") for word in words):
        return False
    needed = _OWNERS.get(tuple(words[:2]), _OWNERS.get(tuple(words[:1])))
    if words[:1] == ["rewind"] and Options(words[1:]).has("-y"):  # in a bundle, such as `-fy`
        return True
    return needed is not None and (not needed or bool(set(needed) & set(words)))


def _has_flag(arguments: Sequence[str], *names: str) -> bool:
    """A flag that frees a command counts only where it cannot be a value or an operand."""
    for before, word in zip(["", *arguments], arguments, strict=False):
        if word == "--":
            break
        if word in names and (before in _FLAGS or not before.startswith("-")):
            return True
    return False


def runs_from_prompt(arguments: Sequence[str]) -> bool:
    """Owner-only commands, with their previews and listings."""
    words = named(arguments)
    if words[:2] == ["goal", "run"]:  # it takes longer than a hook may
        return False
    return is_owner_only(arguments) or _is_listing(words)


def _is_listing(words: list[str]) -> bool:
    """More words than the command takes make a sentence about it, which is for the agent."""
    plain = next((words[:at] for at, word in enumerate(words) if word.startswith("-")), words)
    if {"--wait", *_YES}.intersection(words):
        return False
    if words[-1:] in (["--help"], ["--version"]):
        return len(words) <= 3
    if plain[:1] == ["rewind"] and plain[1:] and _names_turn(plain[1]):
        return True  # paths follow
    return any(len(plain[n:]) <= _LISTINGS.get(tuple(plain[:n]), -1) for n in (1, 2))


def _names_turn(word: str) -> bool:
    return word == "last" or (len(word) >= 4 and not word.strip("0123456789abcdef"))


def frees_work(arguments: Sequence[str]) -> bool:
    """Whether the owner sends this command so that the agent goes on."""
    words = named(arguments)
    stops = words[1:2] in (["pause"], ["abort"], ["archive"])
    return is_owner_only(arguments) and words[0] in ("goal", "slice", "allow") and not stops


def sets_work(arguments: Sequence[str]) -> bool:
    """Whether it gives the session a task, rather than answering about the one that it has."""
    words = named(arguments)
    return words[:1] == ["goal"] and words[1:2] in (["new"], ["start"], ["resume"])


def in_prompt(prompt: str) -> list[str] | None:
    """The arguments, when a prompt is exactly one command that the prompt hook runs."""
    line = slash_commands.spelled_out(without_editor_context(prompt)).strip()
    if line[:1] in ("`", '"') and line.endswith(line[0]):
        line = line[1:-1].strip()
    if not line.startswith("handrail ") or "\n" in line or line.endswith("?"):
        return None
    if len(line) > _LONGEST_LINE:
        return None
    import shlex

    try:
        lexer = shlex.shlex(line, punctuation_chars=True)
        if any(token in ("&&", "||", "|", ";", "&", ">", ">>") for token in lexer):
            return None
        words = shlex.split(line)
    except ValueError:  # an apostrophe, in a reason that was typed without quotes
        words = line.split()
    return words[1:] if runs_from_prompt(words[1:]) else None
