"""What every command is made from: `--json`, replies, previews, and who is calling."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from handrail.core import files
from handrail.core.errors import HandrailError
from handrail.core.version import versioned

if TYPE_CHECKING:
    from handrail.core.repo import Repo
    from handrail.edits.changes import ListedFile, Plan, SkippedFile
    from handrail.ledger.writer import Actor, Ledger

ARGUMENTS = "handrail.arguments"

LEVELS = click.Choice(["private", "team", "published"])


class Reply:
    """A command's result: `data` under `--json`, else `text`. Warnings go to stderr either way."""

    def __init__(
        self,
        data: Any,
        text: str = "",
        *,
        exit_code: int = 0,
        warnings: list[str] | None = None,
        json_when_piped: bool = False,
        versioned: bool = True,
    ) -> None:
        self.data = data
        self.text = text
        self.exit_code = exit_code
        self.warnings = warnings or []
        self.json_when_piped = json_when_piped
        self.versioned = versioned
        """False for a document whose shape an earlier tool or a standard has fixed."""


def output_options() -> list[click.Parameter]:
    def remember(context: click.Context, option: click.Parameter, value: bool) -> None:
        if value:
            context.meta[f"handrail.{option.name}"] = True

    return [
        click.Option([flag], help=help, is_flag=True, expose_value=False, callback=remember)
        for flag, help in (("--json", "Print one JSON document."), ("--pretty", "Indent the JSON."))
    ]


def wants_json() -> bool:
    return "handrail.json" in click.get_current_context().meta


def print_json(data: object, *, pretty: bool) -> None:
    if pretty:
        click.echo(json.dumps(data, indent=2, ensure_ascii=False))
    else:
        click.echo(json.dumps(data, separators=(",", ":")))


def _show(context: click.Context, reply: Reply | None) -> None:
    if reply is None:
        return
    for warning in reply.warnings:
        click.echo(warning, err=True)
    if wants_json() or (reply.json_when_piped and not sys.stdout.isatty()):
        data = versioned(reply.data) if reply.versioned else reply.data
        print_json(data, pretty=reply.json_when_piped or "handrail.pretty" in context.meta)
    elif reply.text:
        click.echo(reply.text.rstrip("\n"))
    context.exit(reply.exit_code)


def early_answer(context: click.Context, key: str, text: str) -> str | None:
    """The document for `--help` or `--version` under `--json`. They act before it is parsed."""
    if "--json" not in context.meta.get(ARGUMENTS, ()):
        return None
    return json.dumps(versioned({"ok": True, key: text}), separators=(",", ":"))


class JsonHelp(click.Command):
    def get_help(self, ctx: click.Context) -> str:
        text = super().get_help(ctx)
        return early_answer(ctx, "help", text) or text


class Command(JsonHelp):
    """A command whose function returns a `Reply`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.extend(output_options())

    def invoke(self, ctx: click.Context) -> None:
        _show(ctx, super().invoke(ctx))


class Group(JsonHelp, click.Group):
    """With `invoke_without_command`, the function's `Reply` is shown when no subcommand runs."""

    command_class = Command
    group_class = type

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.extend(output_options())

    def invoke(self, ctx: click.Context) -> None:
        _show(ctx, super().invoke(ctx))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each command's first sentence in full, where click would cut it off."""
        shown = sorted((name, sub) for name, sub in self.commands.items() if not sub.hidden)
        with formatter.section("Commands"):
            formatter.write_dl([(name, sub.get_short_help_str(200)) for name, sub in shown])


def command(name: str | None = None, **options: Any) -> Callable[[Callable[..., Any]], Command]:
    return click.command(name, cls=Command, **options)


def group(name: str | None = None, **options: Any) -> Callable[[Callable[..., Any]], Group]:
    return click.group(name, cls=Group, **options)


def previews(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adds `yes` and `diff` to a command that changes the user's files."""
    function = click.option("--diff", is_flag=True, help="Show the changes line by line.")(function)
    return click.option("--yes", "-y", is_flag=True, help="Make the changes.")(function)


session_option = click.option("--session", metavar="ID", help="Default: the calling agent's own.")


def file_lines(
    changed: list[ListedFile], skipped: list[SkippedFile], *, applied: bool
) -> list[str]:
    """A line for each file: `create` in a preview, and `created` once it is applied."""
    tense = "d" if applied else ""
    lines = [f"  {file['action'] + tense:8} {file['path']}" for file in changed]
    return lines + [f"  SKIPPED  {file['path']}: {file['reason']}" for file in skipped]


def conclude(
    plan: Plan, *, yes: bool, diff: bool, data: Mapping[str, object] | None = None, after: str = ""
) -> Reply:
    """Apply a plan, or only preview it, and describe it. `after` is said once it is applied."""
    listed = plan.listing()
    shown = {"diff": plan.diff()} if diff else {}
    if yes:
        plan.apply()
    lines = file_lines(listed, plan.not_written, applied=yes)
    lines += [*filter(None, shown.values())] if listed else ["No file needs to change."]
    lines += ["", *plan.notes] if plan.notes else []
    if yes and after:
        lines += ["", after]
    elif listed and not yes:
        lines += ["", "This was a preview. Add --yes to make these changes."]
    document = {
        "ok": True,
        "applied": yes,
        "files": listed,
        "notWritten": plan.not_written,
        "notes": plan.notes,
    }
    return Reply({**document, **shown, **(data or {})}, "\n".join(lines))


@contextmanager
def outside_sandbox(hint: str) -> Iterator[None]:
    """For work that cannot wait in the outbox."""
    try:
        yield
    except OSError as error:
        if not files.is_forbidden(error):
            raise
        message = f"This did not finish: {error.filename} cannot be changed from this shell."
        raise HandrailError("read-only", message, hint=hint) from None


def actor(repo: Repo | None, session: str | None = None) -> Actor:
    """Who is calling. Imported on use, since many commands never ask."""
    from handrail.harnesses.identity import Identity

    return Identity.of_caller(repo, session).actor


def ledger(repo: Repo, session: str | None = None) -> Ledger:
    from handrail.ledger.writer import Ledger

    return Ledger.of(repo, actor(repo, session))


def last_good_ledger(repo: Repo, session: str | None = None) -> Ledger:
    """For the commands that get the owner out of trouble, such as settings that a turn broke."""
    from handrail.core import settings
    from handrail.ledger.writer import Ledger

    return Ledger(settings.last_good(repo)[0].workspace, actor(repo, session), repo)
