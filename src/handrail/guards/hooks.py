"""The guards' part in a hook call. An ordinary call stops at a filter. Hot path."""

from __future__ import annotations

import os

from handrail.core import files
from handrail.guards.breach import ALLOW_VARIABLES
from handrail.harnesses.events import Event, Verdict


def before_tool(event: Event) -> Verdict | None:
    breaches = []
    if event.action in ("shell", "other"):
        _expect_no_push(event)
    if event.action == "shell":
        from handrail.shell import prefilter

        line, lowered = event.command, event.command.lower()
        if prefilter.may_matter(line) or (
            lowered != line and prefilter.may_matter(lowered) and event.repo.ignores_case()
        ):
            from handrail.guards import shell_policies

            breaches += shell_policies.breaches(event)
    if event.edits:
        from handrail.guards import edit_policies

        breaches += edit_policies.breaches(event)
    if event.sent:
        from handrail.guards import agent_prompts

        breaches += agent_prompts.breaches(event)
        if event.scheduled:
            agent_prompts.remember(event, _schedule(event))
    if not breaches:
        return None
    from handrail.guards import refusal

    return refusal.verdict(event, breaches)


def _expect_no_push(event: Event) -> None:
    from handrail.guards import push_notes

    if any(map(os.environ.get, ALLOW_VARIABLES)):
        from handrail.guards import policies

        push_notes.write(event.repo, event.session, policies.lifted_for(event))
    elif not event.subagent:  # it may run beside a push that the owner is being asked about
        push_notes.clear(event.repo, event.session)


def _schedule(event: Event) -> str:
    return event.repo.clone_state("scheduled", f"{files.safe_name(event.session)}.json")


def session_start(event: Event) -> Verdict | None:
    from handrail.guards import push_notes

    if event.source == "compact":
        return None
    push_notes.forget_old(event.repo)
    push_notes.write(event.repo, event.session, push_notes.BOTH)
    if not any(map(os.environ.get, ALLOW_VARIABLES)) or event.has_own_environment():
        return None
    from handrail.guards import policies

    return Verdict(notice=policies.SHARED_ENVIRONMENT)


def prompt(event: Event) -> Verdict | None:
    if event.subagent or not os.path.exists(_schedule(event)):
        return None
    from handrail.guards import agent_prompts, owner_commands

    if not agent_prompts.is_scheduled(event.prompt, _schedule(event)):
        return None
    event.synthetic = True
    if owner_commands.in_prompt(event.prompt) is None:
        return None
    text = "Handrail did not run this: the agent scheduled it. The owner can run it in a terminal."
    return Verdict(context=text, notice=text)


def stop(event: Event) -> None:
    from handrail.guards import push_notes

    push_notes.write(event.repo, event.session, push_notes.BOTH)
    if event.scheduled or (event.scheduled is not None and os.path.exists(_schedule(event))):
        from handrail.guards import agent_prompts

        agent_prompts.remember(event, _schedule(event))


def request(event: Event) -> Verdict | None:
    if event.request["name"] != "lease":
        return None
    from handrail.guards import lease_claims

    return lease_claims.take_request(event)
