"""Gates and evidence around the agent's shell commands. Hot path."""

from __future__ import annotations

from handrail.shell import prefilter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.events import Event, Verdict


def session_start(event: Event) -> Verdict | None:
    from handrail.gates import stages

    values = event.settings
    has_commands = values.notify.command or values.setup or values.turns.verify == "run"
    if event.source == "compact" or not (stages.gated(values) or has_commands):
        return None
    from handrail.gates import notices

    return notices.at_start(event)


def before_tool(event: Event) -> Verdict | None:
    verdict = _gates_without_git_hooks(event)
    if not verdict and _may_accept_commands(event):
        from handrail.gates import notices

        verdict = notices.before_accepting(event)
    if "push" in event.asking:
        from handrail.harnesses.events import Verdict
        from handrail.testing import standing

        verdict = verdict or Verdict()
        verdict.merge(Verdict(ask=standing.push_warning(event.repo, event.ledger)))
    return verdict


def _may_accept_commands(event: Event) -> bool:
    line = event.command
    is_named = "handrail" in line and "-y" in line and ("init" in line or "install" in line)
    return is_named and event.settings.policies.self != "off"


def _gates_without_git_hooks(event: Event) -> Verdict | None:
    if not event.git_hooks_off or "git" not in event.command:
        return None

    if not (
        prefilter.mentions(event.command, "commit") or prefilter.mentions(event.command, "push")
    ):
        return None
    if not event.repo.is_set_up():
        return None
    from handrail.gates import without_git_hooks

    return without_git_hooks.judge(event)


def after_tool(event: Event) -> Verdict | None:
    has_result = event.exit_code is not None or event.output
    if has_result and prefilter.may_run_tests(event.command, event.settings.test):
        from handrail.gates import observed

        observed.record(event)
    if "commit" in event.command and "git" in event.command:
        from handrail.gates import stages

        if stages.may_claim(event.command) or "-F" in event.command or "--file" in event.command:
            from handrail.gates import claims

            return claims.warn_of_commit(event)
    return None
