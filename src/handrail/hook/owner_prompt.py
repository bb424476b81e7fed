"""A prompt that is exactly an owner-only command, a listing or `remember` runs it, as the owner."""

from __future__ import annotations

import os
import sys
import time

from handrail.harnesses.events import Event, Verdict, without_editor_context

_OUTPUT_LIMIT = 8000
_WAIT_SECONDS = 25.0
"""For a harness that gives no deadline."""


def prompt(event: Event) -> Verdict | None:
    # Under a role, the prompt comes from Handrail's own loop and not from a person.
    if event.subagent or event.synthetic or event.role:
        return None
    if "handrail" not in without_editor_context(event.prompt)[:40]:
        return None
    from handrail.guards import owner_commands
    from handrail.harnesses import slash_commands

    if arguments := slash_commands.remembering(event.prompt):
        return _remember(event, arguments)
    if (arguments := owner_commands.in_prompt(event.prompt)) is None:
        return _usage(event) if slash_commands.is_used(event.prompt) else None
    import shlex

    from handrail.core import last_seen

    line = shlex.join(["handrail", *arguments])
    status, output = _run(event, arguments)
    last_seen.note(event.repo)  # a rewind changes the files, and an answer ends the round
    ending = {None: "it is still running", 0: "it succeeded"}.get(status, "it failed")
    result = f"Handrail ran `{line}` for the owner, and {ending}.\n{output}".rstrip()
    shown = f"Handrail ran `{line}` for you, and {ending}.\n{output}".rstrip()
    is_owners = owner_commands.is_owner_only(arguments)
    # What Handrail refuses as a listing may have been a sentence, so the agent gets it.
    is_sentence = status == 2 and not is_owners and not slash_commands.is_used(event.prompt)
    frees_work = owner_commands.frees_work(arguments) and not status
    # What the agent does next is the answer to this prompt, and not to the one before.
    event.for_handrail = not (is_sentence or (frees_work and owner_commands.sets_work(arguments)))
    if event.can_answer and not (frees_work or is_sentence):
        return Verdict(deny=shown, context=result if is_owners else "")
    advice = "Do not run it again. Tell the owner this result, and go on with any work it frees."
    return Verdict(context=f"{result}\n{advice}", notice=shown)


def _remember(event: Event, arguments: list[str]) -> Verdict:
    """The command's answer has the words redacted, so the typed line is not repeated."""
    event.for_handrail = True
    status, output = _run(event, arguments)
    # This session's packet is older, so the agent hears of the change with its next prompt.
    news = f"The owner ran `handrail remember`.\n{output}".rstrip()
    if event.can_answer:
        return Verdict(
            deny=output.strip(), context=news if "--" in arguments and not status else ""
        )
    advice = "Do not run it again. Tell the owner this result."
    return Verdict(context=f"{news}\n{advice}", notice=output.strip())


def _usage(event: Event) -> Verdict:
    from handrail.harnesses.slash_commands import HINT, NAME

    event.for_handrail = True
    text = f"Handrail ran nothing. Type {NAME} and one of: {HINT}. Other commands need a terminal."
    if event.can_answer:
        return Verdict(deny=text)
    return Verdict(context=f"{text}\nTell the owner this.", notice=text)


def _run(event: Event, arguments: list[str]) -> tuple[int | None, str]:
    """A command that outlasts the hook is left to finish, so that it never stops half-way."""
    import subprocess
    import tempfile

    from handrail.harnesses.caller import TYPED_VARIABLE
    from handrail.testing import failures

    # A worktree may lie inside another, and the command is for the one that holds the session.
    standing_in = event.repo.worktree_at(os.path.realpath(event.cwd))
    inside = standing_in is not None and standing_in.root == event.repo.root
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            # -P: a `handrail` folder in the project must not stand in for the installed one.
            [sys.executable, "-P", "-m", "handrail", *arguments],
            cwd=event.cwd if inside else event.repo.root,
            env={"HANDRAIL_SESSION": event.session}
            | os.environ
            | {TYPED_VARIABLE: str(os.getpid())},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            process.wait(event.deadline - time.monotonic() if event.deadline else _WAIT_SECONDS)
        except subprocess.TimeoutExpired:
            return None, "`handrail status` will show what came of it."
        output.seek(0)
        text = output.read().decode(errors="replace")
    return process.returncode, failures.tail(text, _OUTPUT_LIMIT)
