"""Writes the generated pages and tables of docs/reference. A test fails when they drift."""

import ast
import inspect
import itertools
import json
import textwrap
from importlib.resources import files
from pathlib import Path

import click
import msgspec
import msgspec.inspect as schema

from handrail.cli import app
from handrail.cli.commands import SECTIONS
from handrail.core.config_schema import Config
from handrail.harnesses import registry
from handrail.rules.findings import Code
from handrail.testing.runners.table import RUNNERS, TOOLS

DOCS = Path(__file__).parent.parent / "docs/reference"
NOTICE = "<!-- Written by `./dev docs`. -->"
BEGIN, END = "<!-- The table is written by `./dev docs`. -->", "<!-- The table ends here. -->"
COMMANDS_HEAD = """# Commands

Every command takes `--json`, and then prints one JSON document on stdout, failures included:
`{"schemaVersion": 1, "ok": false, "error", "code", "remedy", "exitCode"}`. `--pretty` indents it.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 1 | A check or an operation failed |
| 2 | Wrong usage, or input that was refused |
| 3 | Bad configuration |

`chat` has [further statuses](formats.md#chat-log-without-hooks).
A command with `--yes` only previews without it, and
`handrail undo` takes it back. The session is `--session`, else `HANDRAIL_SESSION`, else the calling
agent's own. `NO_COLOR` turns colour off.
"""
CONFIGURATION_HEAD = """# Configuration

Settings live in `handrail.toml` at the repository's root. Every key is optional, an empty file is
valid, and a misspelt key is an error that names it. An untracked `handrail.local.toml` overrides it
key by key, and both override [your own settings](../guides/setup.md#your-own-settings).

An edit applies at the next call, except that a running goal keeps the policies that it started
with. While the file has an error, commands exit 3 and hooks keep the last good settings.
"""


def walk(command, path):
    """Each visible command with its context, parents first."""
    context = click.Context(command, info_name=" ".join(path))
    yield command, context
    for name, child in getattr(command, "commands", {}).items():
        if not child.hidden:
            yield from walk(child, [*path, name])


def top_level(name):
    return walk(app.root.get_command(click.Context(app.root), name), ["handrail", name])


def cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def describe(command, context):
    pieces = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
    yield f"### `{' '.join([context.info_name, *pieces])}`\n"
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        verbatim = paragraph.startswith("\b")
        yield f"```text{paragraph[1:]}\n```\n" if verbatim else paragraph + "\n"
    options = [p for p in command.params if isinstance(p, click.Option)]
    records = [p.get_help_record(context) for p in options if p.name not in ("json", "pretty")]
    if rows := [f"| `{cell(flag)}` | {cell(text)} |" for flag, text in filter(None, records)]:
        yield "\n".join(["| Option | Meaning |", "|---|---|", *rows, ""])


def commands():
    parts = [NOTICE, COMMANDS_HEAD]
    for title, names in SECTIONS.items():
        parts.append(f"## {title}\n")
        for name in names:
            parts += [part for found in top_level(name) for part in describe(*found)]
    return "\n".join(parts)


def key_docs(struct):
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(struct))).body
    return {
        field.target.id: text.value.value
        for field, text in itertools.pairwise(node.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def inner_table(kind):
    """The table that a field holds, and how its header ends."""
    if isinstance(kind, schema.StructType):
        return kind, ""
    if isinstance(kind, schema.DictType) and (found := inner_table(kind.value_type)):
        return found[0], ".NAME"
    return next(filter(None, map(inner_table, getattr(kind, "types", ()))), None)


def tables(struct, name):
    docs, rows, inner = key_docs(struct.cls), [], []
    for field in struct.fields:
        if found := inner_table(field.type):
            inner += tables(found[0], f"{name}.{field.encode_name}{found[1]}".lstrip("."))
            continue
        default = (
            field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
        )
        shown = "" if default in (msgspec.NODEFAULT, None) else f"`{json.dumps(default)}`"
        choices = ", ".join(f"`{value}`" for value in getattr(field.type, "values", ()))
        meaning = docs[field.name] + (f" One of {choices}." if choices else "")
        rows.append(f"| `{field.encode_name}` | {cell(shown)} | {cell(meaning)} |")
    heading = f"## `[{name}]`\n\n{inspect.getdoc(struct.cls)}\n" if name else "## Top level\n"
    keys = "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows, ""])
    return [heading, *([keys] if rows else []), *inner]


def configuration():
    return "\n".join([NOTICE, CONFIGURATION_HEAD, *tables(schema.type_info(Config), "")])


def table(headers, rows):
    lines = [" | ".join(map(cell, row)) for row in (headers, *rows)]
    head, *body = [f"| {line} |" for line in lines]
    return "\n".join([head, "|---" * len(headers) + "|", *body])


def code(words):
    return ", ".join(f"`{word}`" for word in words)


def filled(name, *contents):
    """A written page as it stands, with one of `contents` between each pair of its markers."""
    first, *rest = (DOCS / name).read_text("utf-8").split(BEGIN)
    return first + "".join(
        f"{BEGIN}\n\n{content}\n\n{END}{part.split(END)[1]}"
        for content, part in zip(contents, rest, strict=True)
    )


def findings():
    rows = [(f"`{one.label}`", one.meaning, one.fix) for one in Code]
    return filled("findings.md", table(("Code", "Meaning", "Fix"), rows))


def described_fields(node, prefix=""):
    """Each field of a JSON Schema that has a description, and those inside one that has none."""
    for name, field in node.get("properties", {}).items():
        if "description" in field:
            required = " (required)" if name in node.get("required", ()) else ""
            yield f"`{prefix}{name}`{required}", field["description"]
        else:
            yield from described_fields(field, f"{prefix}{name}.")


def goal_contract():
    contract = json.loads((files("handrail") / "assets/goal.schema.json").read_text("utf-8"))
    check = contract["$defs"]["check"]
    kinds = [
        (
            f"`{rule['if']['properties']['kind']['const']}`",
            code(rule["then"]["required"]),
            rule["description"],
        )
        for rule in check["allOf"]
    ]
    keys = [(key, *text.split(": ", 1)) for key, text in described_fields(check)]
    checks = [
        table(("`kind`", "Needs", "Passes when"), kinds),
        table(("Key", "For", "Meaning"), keys),
    ]
    fields = table(("Field", "Meaning"), described_fields(contract))
    return filled("goal-contract.md", fields, "\n\n".join(checks))


def agents():
    rows = [
        (
            agent.title,
            f"`{agent.id}`",
            ", ".join(agent.tested_versions) or "not tested",
            f"`{agent.hooks.file}`",
            f"`~/{agent.user_hooks}`",
            "yes" if agent.headless else "no",
        )
        for agent in registry.configs()
        if agent.hooks
    ]
    headers = ("Agent", "`--harness`", "Tested", "Project's hooks", "User's hooks", "`goal run`")
    return filled("agents.md", table(headers, rows))


def what_is_read(runner):
    if runner.probe:
        return (
            "Each test, from its JUnit XML" if runner.probe == "junit" else "Each test, as it runs"
        )
    return "The summary that it prints" if runner.read else "The exit status"


def typed_forms(runner):
    """Maven's and Gradle's goals are a regular expression. Each choice is shown as a glob."""
    for command in runner.commands:
        program, _, rest = command.partition(" ")
        yield from (f"{program} {one}".strip() for one in rest.replace(r"\w+", "*").split("|"))


def runners():
    rows = [(runner.name, code(typed_forms(runner)), what_is_read(runner)) for runner in RUNNERS]
    others = [
        (title, ", ".join(tool.name for tool in TOOLS if tool.judges == subject))
        for subject, title in (("lint", "Lint"), ("types", "Types"), ("coverage", "Coverage"))
    ]
    return filled(
        "test-runners.md",
        table(("Runner", "Commands", "What is read"), rows),
        table(("For", "Tools"), others),
    )


PAGES = {
    "commands.md": commands,
    "configuration.md": configuration,
    "findings.md": findings,
    "goal-contract.md": goal_contract,
    "agents.md": agents,
    "test-runners.md": runners,
}

if __name__ == "__main__":
    for name, render in PAGES.items():
        (DOCS / name).write_text(render(), encoding="utf-8")
