"""`/handrail`, the person's short way to their own commands. The prompt hook runs it.

One command takes a word for each job, so a harness needs one file, and none of its own commands
is shadowed.

Hot path.
"""

from __future__ import annotations

from handrail.harnesses.events import without_editor_context

NAME = "/handrail"
COMMANDS = {
    "goal": ("goal", "WORDS"),
    "status": ("status", ""),
    "pause": ("goal pause", ""),
    "resume": ("goal resume", ""),
    "approve": ("goal approve", ""),
    "reject": ("goal reject", "WHY"),
    "rewind": ("rewind", "last"),
}
"""Each word, with the `handrail` command that it stands for and a hint at what may follow."""
HINT = " | ".join(f"{word} {then}".strip() for word, (_, then) in COMMANDS.items())
DESCRIPTION = "Set, pause or approve a goal, see the status, or rewind a turn"
FOR_THE_MODEL = (
    "Handrail's hook runs that line for the owner. Do not run it yourself. If no result came with "
    "it, say that `handrail doctor` can tell why."
)
"""What follows the line in the command's file, which some harnesses hand to the hook whole."""

_NAMES = (NAME, f"{NAME}:handrail")  # a plugin's commands carry its name
_LONGEST = 4000
_GOAL_VERBS: tuple[str, ...] = (
    "abort",
    "amend",
    "approve",
    "archive",
    "pause",
    "reject",
    "resume",
    "run",
)
_GOAL_VERBS += ("start", "status", "verify")


def is_used(prompt: str) -> bool:
    return "".join(prompt[:80].split()[:1]) in _NAMES


def spelled_out(prompt: str) -> str:
    """The `handrail` command line that a slash command stands for. Any other prompt is kept."""
    if not is_used(prompt):
        return prompt
    typed = prompt.partition(FOR_THE_MODEL[:40])[0].replace("\n", " ")
    word, rest = [*typed.split(maxsplit=2)[1:], "", ""][:2]
    if word == "goal":
        return f"handrail goal {_goal(rest.strip())}"
    command = COMMANDS[word][0] if word in COMMANDS else word or "status"
    return f"handrail {command} {rest}".strip()


def remembering(prompt: str) -> list[str] | None:
    """The arguments, when a prompt is one line of `handrail remember`.

    The words are a sentence and not shell syntax, so only options at either end are options.
    """
    line = _unquoted(spelled_out(without_editor_context(prompt)).strip(), '`"')
    if line.split()[:2] != ["handrail", "remember"] or "\n" in line or line.endswith("?"):
        return None
    import re
    import shlex

    flag = r"""(?:--(?:team|forget|json|help)|--for[= ]\s*(?:"[^"]*"|'[^']*'|[^\s"']+))"""
    parts = re.fullmatch(rf"((?:\s+{flag})*)(\s.*?)??((?:\s+{flag})*)", _after_two_words(line))
    assert parts
    options = shlex.split(f"{parts[1]} {parts[3]}".replace("\\", "\\\\"))
    words = _unquoted((parts[2] or "").strip(), "\"'")
    return ["remember", *options, *(["--", words] if words else [])]


def _after_two_words(line: str) -> str:
    """With single spaces. Text that is far too long is cut, and is then still refused."""
    return "".join([f" {word}" for word in line[:_LONGEST].split()[2:]])


def _unquoted(text: str, marks: str) -> str:
    """Without the quotes around all of it. An apostrophe may be inside single ones."""
    mark, inner = text[:1], text[1:-1]
    is_quoted = len(text) > 1 and mark in marks and text.endswith(mark)
    return inner.strip() if is_quoted and f"{mark} " not in inner else text


def _goal(rest: str) -> str:
    """Words start a goal, even when the first is a subcommand's: "resume broken uploads"."""
    import shlex

    sentence, flag, options = f" {rest}".partition(" --")
    words = sentence.split()
    if not words:
        return f"status {rest}".strip()
    if len(words) == 1 or (len(words) == 2 and words[0] in _GOAL_VERBS):
        return rest
    title = " ".join(words[1:] if words[0] == "new" else words)
    if title[:1] in ("'", '"') and title.count(title[0]) == 2 and title.endswith(title[0]):
        title = title[1:-1]
    return f"new {shlex.quote(title)}{flag}{options} --start"
