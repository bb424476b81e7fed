"""Every policy's view of one shell line. Hot path."""

from __future__ import annotations

import os

from handrail.guards import git_policies, owner_commands, push_notes
from handrail.guards.breach import ALLOW_VARIABLES, Breach
from handrail.shell import git_commands, parser, prefilter
from handrail.shell.options import Options
from handrail.shell.parser import UNKNOWN, Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from handrail.harnesses.events import Event

MOST_JUDGED = 1000
_REMEDIES = {
    "push": "Keep the commits local, and tell the owner that they are ready to push.",
    "rewrite": "Add a new commit, use `git revert` or `git stash`, or ask the owner.",
    "no-verify": "Let the hooks run, and fix what they report.",
}
_REWRITE_IT = "Write it as plain commands, one after the other."
_LIFTING_VARIABLES = (*ALLOW_VARIABLES, "HANDRAIL_ROLE", "HANDRAIL_TYPED")
_HOOK_PROGRAMS = ("handrail-hook", "handrail.hook.main")
_INSTALLERS = ("pip", "pipx", "uv", "brew", "poetry", "pdm")
# These only show, search or store their arguments. Any other program could be a coding agent.
_TEXT_TOOLS = ("cat", "echo", "gh", "git", "grep", "printf", "rg", "sed", "tee", "ag", "ack")


def breaches(event: Event) -> list[Breach]:
    if len(event.command) > prefilter.LIMIT:
        what = f"the command is longer than {prefilter.LIMIT:,} characters, too long to judge"
        return [Breach("self", what, "Write long text to a file with your edit tool.")]
    commands = parser.commands(event.command, event.cwd, event.repo.root)
    if sum(1 for c in commands if git_commands.is_git(c) or _may_write(c)) > MOST_JUDGED:
        what = f"the line has more than {MOST_JUDGED:,} git or file commands, too many to judge"
        return [Breach("self", what, "Split it into several calls.")]
    found = []
    commands = list(git_commands.expanded(commands))
    for at, command in enumerate(commands):
        written, only_restores = _write_breaches(event, command)
        by_git = _git_breaches(event, commands, at)
        by_git = [breach for breach in by_git if breach.policy != "rewrite" or not only_restores]
        for breach in (*by_git, *_self_breaches(event, command), *written):
            if command.guessed:
                breach.reason = f"part of the line cannot be followed, and it seems {breach.reason}"
                breach.remedy = f"{_REWRITE_IT} {breach.remedy}"
            found.append((command.guessed, breach))
    if any(command.program in prefilter.DELETERS for command in commands):
        from handrail.guards import destroy

        found += [(False, breach) for breach in destroy.of_line(event, commands)]
    if _changes_looked_up_program(commands):
        what = "this changes Handrail's own program"
        found.append((False, Breach("self", what, "That is for the owner to do.")))
    certain = {breach.policy for guessed, breach in found if not guessed}
    return [breach for guessed, breach in found if not (guessed and breach.policy in certain)]


def _git_breaches(event: Event, commands: list[Command], at: int) -> list[Breach]:
    command = commands[at]
    found = dict(git_policies.breaches(command))
    call = git_commands.Call(command) if git_commands.is_git(command) else None
    if "push" in found or (call and call.verb == "push"):  # git's hook runs for a dry run too
        push_notes.write(event.repo, event.session, push_notes.BOTH)
    if not found:
        return []
    from handrail.guards import policies, push_targets, scratch

    earlier = commands[:at]
    is_scratch = call and not command.guessed and scratch.is_repository(call, earlier, event.repo)
    if (
        call
        and is_scratch
        and ("push" not in found or scratch.is_remote(call, earlier, event.repo))
    ):
        return []
    mode = policies.configured(event.repo, event.settings)["push"]
    if "push" in found and mode == "default-branch":
        concern = push_targets.concern(command, earlier)
        found["push"] = concern and f"this push {concern}"
    return [Breach(policy, what, _REMEDIES[policy]) for policy, what in found.items() if what]


def _self_breaches(event: Event, command: Command) -> Iterator[Breach]:
    program, arguments = command.program, command.words[1:]
    ours = owner_commands.is_handrail(program) or UNKNOWN in program
    words = owner_commands.named(arguments)
    for name in _LIFTING_VARIABLES:
        if command.env.get(name):
            remedy = "It counts only in the environment that the owner starts the harness from."
            yield Breach("self", f"an agent cannot set {name}", remedy)
    calls_hook = any(word.endswith("/handrail-hook") for word in arguments[:1])
    calls_hook &= program.startswith("python")
    if program in _HOOK_PROGRAMS or calls_hook or (ours and words[:1] == ["agent-hook"]):
        if words[-1:] != ["--help"] or not ours:
            remedy = "Use `handrail goal status` or `handrail goal verify` to see where you stand."
            yield Breach("self", "only the harness may call Handrail's hook", remedy)
    elif ours and owner_commands.is_owner_only(arguments):
        yield _owner_only(arguments)
    elif owner_commands.is_handrail(program) and _is_unreadable(words):
        yield Breach("self", "the handrail subcommand cannot be read beforehand", _REWRITE_IT)
    elif ours and words[:1] == ["lease"] and _releases_anothers(event, command):
        what = "this releases another session's leases"
        yield Breach("self", what, "Wait until they expire.", owner_may_approve=True)
    elif _uninstalls(program, arguments):
        yield Breach("self", "this uninstalls Handrail", "That is for the owner to do.")
    elif program not in _TEXT_TOOLS and _removes_plugin(arguments):
        yield Breach("self", "this switches Handrail's plugin off", "That is for the owner to do.")
    elif not ours and program not in _TEXT_TOOLS:
        for text in (*arguments, command.stdin):
            if "handrail" in text:
                from handrail.guards import agent_prompts

                if typed := agent_prompts.as_owner(text):
                    yield _owner_only(typed)


def _uninstalls(program: str, arguments: list[str]) -> bool:
    if program.rstrip("0123456789.") not in _INSTALLERS:
        return False
    words = {word.lower().partition("[")[0].partition("=")[0] for word in arguments}
    if "uninstall-all" in words or {"tool", "uninstall", "--all"} <= words:
        return True
    return "handrail" in words and not words.isdisjoint(("uninstall", "remove", "rm"))


def _changes_looked_up_program(commands: list[Command]) -> bool:
    """As `rm "$(which handrail-hook)"` does. The parser gives the bare name for such a path."""
    lookups = (c.words for c in commands if c.program in ("which", "command", "type"))
    ours = {"handrail", "handrail-hook"} & {word for words in lookups for word in words}
    changers = (*prefilter.DELETERS, "mv", "chmod", "truncate")
    return any(c.program in changers and not ours.isdisjoint(c.words) for c in commands)


def _removes_plugin(arguments: list[str]) -> bool:
    words = {word.partition("@")[0] for word in arguments}
    is_removal = not words.isdisjoint(("disable", "uninstall", "remove", "rm"))
    return arguments[:1] in (["plugin"], ["plugins"]) and is_removal and "handrail" in words


def _is_unreadable(words: list[str]) -> bool:
    return UNKNOWN in "".join(words[: 2 if words[:1] in (["goal"], ["team"]) else 1])


def _owner_only(arguments: list[str]) -> Breach:
    import shlex

    line = shlex.join(["handrail", *(word.replace(UNKNOWN, "...") for word in arguments)])[:300]
    how = "send it as a prompt, or " if owner_commands.runs_from_prompt(arguments) else ""
    remedy = f"Ask the owner to {how}run it in a terminal, exactly so: `{line}`"
    return Breach("self", f"`{line}` is for the owner to run", remedy, owner_may_approve=True)


def _releases_anothers(event: Event, command: Command) -> bool:
    from handrail.guards import leases

    options = Options(command.words[1:], "--session --ttl")
    named = options.values("--session") + [v for k, v in command.env.items() if "SESSION" in k]
    is_own = set(named) <= leases.session_names(event)
    return options.has("--release") and options.has("-y --yes") and not is_own


def _may_write(command: Command) -> bool:
    if command.redirects:
        return True
    if git_commands.is_git(command):
        return git_commands.Call(command).verb in ("apply", "checkout", "mv", "restore", "rm")
    return command.program in prefilter.WRITERS or command.program in prefilter.IN_PLACE_EDITORS


def _write_breaches(event: Event, command: Command) -> tuple[list[Breach], bool]:
    """Also whether all that the command writes is protected files put back as they were."""
    if not _may_write(command):
        return [], False
    from handrail.guards import edit_policies, hook_entries, writes

    edits = list(writes.of(command))
    judged, restoring = edit_policies.judge(event, edits)
    found = []
    for edit, breach in judged:
        undoes = isinstance(edit, writes.Checkout) and edit.revision in ("", "HEAD")
        # Moving or removing a whole folder is ordinary, and `sync` mends it.
        if not (breach.policy == "generated" and (edit.deletes or undoes)):
            found.append(breach)
    for edit in edits:
        if not edit.deletes and hook_entries.may_hide_switch(event, edit.given):
            shown = os.path.realpath(edit.given).removeprefix(f"{event.repo.root}/")
            remedy = "Make the change with your edit tool, so that it can be judged."
            found.append(Breach("self", f"this may switch hooks off in {shown}", remedy, shown))
    to_files = [edit for edit in edits if not edit.given.startswith("/dev/")]
    return found, bool(restoring) and len(restoring) == len(to_files)
