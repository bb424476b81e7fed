"""What the owner hears about gates and commands that will not run, or are about to be accepted."""

from __future__ import annotations

from handrail.core import config, strings
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.gates import configured_commands, hook_status, stages
from handrail.gates.install import routes
from handrail.harnesses.events import Event, Verdict
from handrail.shell import parser


def at_start(event: Event) -> Verdict:
    try:
        lines = [_gates_off(event), _waiting(event.repo)]
    except HandrailError:  # settings that cannot be read have a notice of their own
        return Verdict()
    return Verdict(notice="\n".join(filter(None, lines)))


def _gates_off(event: Event) -> str:
    repo, gated = event.repo, stages.gated(event.settings)
    if gated and not repo.is_set_up():
        step = "`handrail init` shows them, and with --yes turns them on."
        return f"Handrail: this project's git gates do not run in this clone. {step}"
    routed = [route for route in routes.find(repo) if route.stage in gated] if gated else []
    off = {route.stage: step for route in routed if (step := hook_status.remedy(repo, route))}
    if not off:
        return ""
    step = next(iter(off.values()))
    return f"Handrail: the {' and '.join(off)} gates do not run here. {step}"


def _waiting(repo: Repo) -> str:
    waiting = configured_commands.waiting(repo) if repo.is_set_up() else []
    if not (uses := [use for use in waiting if use.command.sources]):  # the rest are only detected
        return ""
    which = strings.some([strings.one_line(use.when, 40) for use in uses], 3)
    return (
        f"Handrail: the repository brought {strings.count(len(uses), 'new command')} ({which}). "
        "None runs until you accept it: `handrail init` shows them, and with --yes accepts them."
    )


def before_accepting(event: Event) -> Verdict | None:
    """An agent's `init --yes` would accept commands and settings that the owner has never seen."""
    commands = parser.commands(event.command, event.cwd or event.repo.root, event.repo.root)
    if not any(_accepts(command.words) for command in commands):
        return None
    lines = []
    if uses := configured_commands.waiting(event.repo):
        lines.append("This would let Handrail run commands that came with the repository:")
        lines.append(configured_commands.listing(uses))
    if waiting := config.set_aside(event.repo, event.settings.workspace):
        lines.append(f"This would put the repository's settings first: {', '.join(waiting)}.")
    if not (text := "\n".join(lines)):
        return None
    if event.can_ask:
        return Verdict(ask=text)
    return Verdict(deny=f"{text}\nOnly the owner accepts them, by running this in a terminal.")


def _accepts(words: list[str]) -> bool:
    if not words or "handrail" not in words[0] or not {"--yes", "-y"}.intersection(words):
        return False
    named = [word for word in words[1:] if not word.startswith("-")]
    return named[:1] == ["init"] or named[:2] == ["hooks", "install"]
