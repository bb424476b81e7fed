"""`local`."""

from __future__ import annotations

import click

from handrail.cli import common
from handrail.core import repo, settings, strings
from handrail.llm.doctor import examine, look_at

allow_remote_option = click.option(
    "--allow-remote", is_flag=True, help="Accept an endpoint that is not loopback."
)


@common.group("local")
def local() -> None:
    """Local models, through an OpenAI-compatible server. Off until one is named."""


@local.command("doctor")
@click.option("--endpoint", metavar="URL", help="List this server's models instead.")
@allow_remote_option
def doctor(endpoint: str | None, allow_remote: bool) -> common.Reply:
    """Ask each named model for an answer. Exits 1 if one fails.

    It searches no ports. The JSON has `checks[{name, status, detail, remedy, ms}]`, where a status
    is ok, failed or off.
    """

    here = repo.find_or_folder()
    values = settings.current(here).local
    if endpoint is None:
        checks = examine(here, values, allow_remote=allow_remote)
    else:
        checks = [look_at(endpoint, values, allow_remote=allow_remote)]
    rows = []
    for check in checks:
        took = "" if check.ms is None else f" ({check.ms} ms)"
        rows.append([check.status, check.name, check.detail + took])
        rows += [["", "", check.remedy]] if check.remedy else []
    ok = all(check.status != "failed" for check in checks)
    data = {"ok": ok, "checks": [check._asdict() for check in checks]}
    return common.Reply(data, strings.columns(rows), exit_code=int(not ok))
