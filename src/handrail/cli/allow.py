"""`handrail allow`."""

from __future__ import annotations

import click

from handrail.cli import common
from handrail.core import clock, repo, settings, strings
from handrail.guards import policies


@common.command("allow")
@click.argument("policy", required=False, metavar="[POLICY|all]")
@click.option("--for", "span", default="10m", show_default=True, metavar="TIME", help="How long.")
@click.option("--end", is_flag=True, help="Put the policy, or every policy, back in force now.")
def allow(policy: str | None, span: str, end: bool) -> common.Reply:
    """Lift a policy for a while, in this worktree's running sessions too.

    The policies are push, rewrite, destroy, no-verify, protect, generated, lease and self.
    Without one, show the mode that each is in.
    """
    here = repo.require()
    names = policies.named(policy or "all")
    modes = policies.configured(here, settings.last_good(here)[0])
    until = clock.now_ms() + policies.duration_ms(span, "--for") if policy and not end else 0
    ended = [name for name in names if end and name in policies.allowed(here)]
    if until or ended:
        policies.allow(here, names, until)
    lifted = policies.allowed(here)
    data = {
        "ok": True,
        "expiresAt": clock.iso(until) if until else None,
        "allowed": {name: clock.iso(time) for name, time in lifted.items()},
        "policies": modes,
    }
    if end:
        text = f"Back in force: {', '.join(ended)}." if ended else "Nothing was lifted."
    elif policy:
        what = "every policy" if policy == "all" else f"`{names[0]}`"
        text = f"Lifted {what} for {span}, until {clock.iso(until)}."
        text += " `handrail allow --end` ends it early."
        if "protect" in names:
            text += "\nA goal still fails on a changed protected file: after the change, run"
            text += " `handrail goal amend --baseline`."
    else:
        notes = {name: f"lifted until {clock.iso(time)}" for name, time in lifted.items()}
        text = strings.columns(
            [[name, modes[name], notes.get(name, "")] for name in policies.NAMES]
        )
    return common.Reply(data, text)
