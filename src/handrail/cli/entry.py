"""The `handrail` command. What must answer in a blink does so before click is loaded.

Hot path.
"""

from __future__ import annotations

import sys


def main() -> None:
    if sys.platform == "win32":
        sys.exit("Handrail runs on macOS and Linux. On Windows, use it inside WSL.")
    try:
        sys.exit(_run(sys.argv[1:]))
    except KeyboardInterrupt:  # while modules load, click is not there to catch it
        sys.exit(130)


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["agent-hook"] and "--help" not in arguments:
        from handrail.hook.main import main as hook

        return hook(arguments[1:])
    if sys.getfilesystemencoding() != "utf-8":
        from handrail.core import utf8

        utf8.restart()
    status = answer_without_click(arguments)
    if status is None:
        import gc

        # Imports make many objects that all stay, and the default walks them over and over.
        gc.set_threshold(50_000)
        from handrail.cli import app

        status = app.main(arguments)
        gc.freeze()  # spares the last walk, at exit
    return status


def answer_without_click(arguments: list[str]) -> int | None:
    """For what prompts, git hooks and agents call often. None leaves the call to click."""
    if arguments[:2] in (["status", "--line"], ["status", "--bar"]):
        from handrail.cli import status_line

        return status_line.answer(arguments[1:])
    if arguments[:1] == ["git-hook"]:
        from handrail.cli import git_hook

        return git_hook.answer(arguments[1:])
    words = [word for word in arguments if word != "--json"]
    if words[:1] == ["brief"]:
        from handrail.cli import brief_plain

        return brief_plain.answer(words[1:], as_json=words != arguments)
    return None
