"""The command line's root: loads one command on use, and turns every failure into a message."""

from __future__ import annotations

import errno
import importlib
import os
import sys

import click
from click.shell_completion import CompletionItem

from handrail.cli import common
from handrail.cli.commands import EVERYDAY, MODULES, SECTIONS, SUMMARIES
from handrail.core import files
from handrail.core.errors import HandrailError, Refused, explained
from handrail.core.paths import LOCAL, is_within
from handrail.core.version import VERSION

_FIRST_STEPS = """Start with one of these:
  handrail demo           see it work, in a scratch repository
  handrail init --global  set it up once, for every repository
  handrail status         where things stand
  handrail rewind         take back an agent's turn
  handrail goal new       hold an agent to a check
`handrail --help` lists the rest."""
_WHOLE_HELP = "handrail.whole_help"

_UNDER_LEDGER = ("observe", "tombstone", "compact", "repair", "claims", "decay", "floor")
_ELSEWHERE = {name: f"ledger {name}" for name in _UNDER_LEDGER} | {
    "impact": "map --level names PATH",
    "tests": "map --level names PATH",
    "gate": "hooks run pre-commit",
    "adr": "decide",
    "decision": "record --kind decision",
    "decisions": "show",
    "gates": "hooks status",
    "handoff": "resume --handoff",
    "install": "init",
    "journal": "work",
    "search": "recall",
    "setup": "init",
    "verify": "goal verify",
    "version": "--version",
}
"""Words that people try, and commands that the earlier tools had at the top level."""


def _own(arguments: list[str]) -> list[str]:
    return arguments[: arguments.index("--")] if "--" in arguments else arguments


def _version(context: click.Context, option: click.Parameter, asked: bool) -> None:
    if asked and not context.resilient_parsing:
        click.echo(common.early_answer(context, "version", VERSION) or f"handrail {VERSION}")
        context.exit()


class _Root(common.JsonHelp, click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[common.ARGUMENTS] = _own(args)[:]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        module = importlib.import_module(f"handrail.cli.{MODULES[cmd_name]}")
        # A command's function is named after it, with a trailing `_` where that name is taken.
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(module, name + "_", None) or getattr(module, name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] == "help" and not ctx.resilient_parsing:
            about = [word for word in args[1:] if not word.startswith("-")]
            if about not in ([], ["all"]):
                return self.resolve_command(ctx, [*about, "--help"])
            ctx.meta[_WHOLE_HELP] = bool(about) or "--all" in args
            click.echo(ctx.get_help())
            ctx.exit()
        if args[0] not in MODULES and not ctx.resilient_parsing:
            import difflib

            close = [_ELSEWHERE[args[0]]] if args[0] in _ELSEWHERE else []
            close = close or difflib.get_close_matches(args[0], MODULES, n=1)
            hint = f"Did you mean `{close[0]}`?" if close else "`handrail --help` lists them."
            raise Refused("usage", f"There is no command `{args[0]}`.", hint=hint)
        return super().resolve_command(ctx, args)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """One screen, unless `help all` was asked for."""
        if ctx.meta.get(_WHOLE_HELP):
            super().format_help(ctx, formatter)
            return
        formatter.write_usage(ctx.command_path, "[--json] [--pretty] [--version] COMMAND [ARGS]...")
        formatter.write_text(self.help or "")
        with formatter.section("Everyday commands"):
            formatter.write_dl([(name, SUMMARIES[name]) for name in EVERYDAY])
        with formatter.section("Others, which `handrail help all` describes"):
            formatter.write_text(" ".join(sorted(MODULES.keys() - EVERYDAY)))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:11}", SUMMARIES[name]) for name in names])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        return [
            CompletionItem(name, help=text)
            for name, text in SUMMARIES.items()
            if name.startswith(incomplete)
        ] or click.Command.shell_complete(self, ctx, incomplete)


@click.group(
    "handrail",
    cls=_Root,
    invoke_without_command=True,
    params=common.output_options(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_version,
    help="Show the version and exit.",
)
@click.pass_context
def root(context: click.Context) -> None:
    """Memory, checked goals and house rules for coding agents."""
    if context.invoked_subcommand is None:
        raise Refused("usage", "no command given", hint=_FIRST_STEPS)


def main(arguments: list[str]) -> int:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = root.main(arguments, prog_name="handrail", standalone_mode=False, color=_colour())
        sys.stdout.flush()
        return status or 0
    except BrokenPipeError:
        _discard_output()
        return 141
    except click.Abort:
        return 130
    except Exception as error:
        expected = _as_expected(error)
        own = _own(arguments)
        try:
            sys.stdout.flush()
            return _report(expected, as_json="--json" in own, pretty="--pretty" in own)
        except OSError:  # the output itself goes to a full disk
            _discard_output()
            return _report(expected, as_json=False, pretty=False)


def _colour() -> bool | None:
    """None leaves it to click, which colours only a terminal."""
    return False if os.environ.get("NO_COLOR") else None


def _discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _as_expected(error: Exception) -> HandrailError:
    if isinstance(error, click.ClickException):
        context = getattr(error, "ctx", None)
        path = context.command_path if context else "handrail"
        if isinstance(error, click.exceptions.NoArgsIsHelpError):
            usage = click.Command.get_help(error.ctx.command, error.ctx)
            missing = "a command" if isinstance(error.ctx.command, click.Group) else "arguments"
            return Refused("usage", f"`{path}` needs {missing}.", hint=usage)
        return Refused("usage", error.format_message(), hint=f"See `{path} --help`.")
    if isinstance(error, OSError):
        return _of_system(error)
    if "sqlite3" in (type(error).__module__, str(getattr(error, "name", "")).lstrip("_")):
        from handrail.core import sqlite_support

        return sqlite_support.lack() or explained(error)
    return explained(error)


def _of_system(error: OSError) -> HandrailError:
    from handrail.core.user_settings import journal_root

    path = os.fsdecode(error.filename) if isinstance(error.filename, str | bytes) else ""
    what = f"{error.strerror or error}: {path}".removesuffix(": ")
    hint = "Check the path, its permissions and the free disk space, then try again."
    try:
        os.getcwd()
    except FileNotFoundError:
        what, hint = "the working folder has been deleted", "Change to a folder that exists."
        return HandrailError("io", f"could not complete: {what}", hint=hint)
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        hint = "Free some disk space, then try again."
    elif path and files.is_forbidden(error) and _are_nested(path, journal_root()):
        hint = "The ledger is kept there. Make it writable, or set AGENT_JOURNAL_ROOT."
    elif files.is_forbidden(error) and f"/{LOCAL}/" in f"{path}/":
        hint = (
            "Make that folder writable. If this is an agent's sandbox, tell the owner to start the "
            "agent at the root of the repository, or to run the command."
        )
    return HandrailError("io", f"could not complete: {what}", hint=hint)


def _are_nested(one: str, other: str) -> bool:
    return is_within(one, other) or is_within(other, one)


def _report(error: HandrailError, *, as_json: bool, pretty: bool) -> int:
    if as_json:
        common.print_json(error.as_json(), pretty=pretty)
    else:
        text = f"{click.style(error.message, fg='red')}\n{error.hint}".rstrip()
        click.echo(text, err=True, color=_colour())
    return error.exit_code
