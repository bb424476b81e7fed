"""`skills` and `graph`."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TypeVar

import click

from handrail.cli import common
from handrail.cli.harness import harness_option
from handrail.core import repo, strings
from handrail.core.errors import Refused
from handrail.core.paths import SKILLS
from handrail.core.repo import Repo
from handrail.edits.changes import Plan
from handrail.harnesses import presence
from handrail.harnesses.catalogue import LOADERS
from handrail.harnesses.model import SHARED_SKILLS
from handrail.setup.git_exclude import keep_out_of_git
from handrail.setup.model import SetupOptions
from handrail.setup.options import choose
from handrail.setup.parts.skills import OPERATOR, add, install
from handrail.skills import catalogue, conversion, lint, views
from handrail.skills.skill import Skill

View = TypeVar("View")
Function = TypeVar("Function", bound=Callable[..., common.Reply])


def _budget(default: int) -> Callable[[Function], Function]:
    text = "The most tokens that the list may take."
    kind = click.IntRange(min=1)
    return click.option("--budget", type=kind, default=default, show_default=True, help=text)


def _answer(
    view: Callable[[Repo, list[Skill]], View], render: Callable[[View], str]
) -> common.Reply:
    here = repo.find_or_folder()
    warnings: list[str] = []
    try:
        data = view(here, catalogue.load(here, warnings=warnings))
    except Refused as error:
        if error.code == "no-such-skill":  # it may be one that could not be read
            error.hint = "\n".join([*warnings, error.hint])
        raise
    return common.Reply(data, render(data), warnings=warnings)


def _listing(data: views.Listing) -> str:
    lines = [strings.columns([[one["name"], one["description"]] for one in data["skills"]])]
    if data["omitted"]:
        lines.append(f"{data['omitted']} more did not fit. Raise --budget.")
    return "\n".join(filter(None, lines)) or "No skill matches. `handrail skills index` lists them."


@common.group("skills")
def skills() -> None:
    """Find, read and install skills: the project's, its packs' and the built-in ones."""


@skills.command("index")
@_budget(2000)
def index(budget: int) -> common.Reply:
    """One line for each skill."""
    return _answer(lambda here, known: views.index(here, known, budget), _listing)


@skills.command("brief")
@click.argument("task", nargs=-1, required=True)
@_budget(500)
def brief(task: tuple[str, ...], budget: int) -> common.Reply:
    """The skills that suit a task, best first."""
    return _answer(lambda here, known: views.brief(here, known, " ".join(task), budget), _listing)


@skills.command("find")
@click.argument("query", nargs=-1, required=True)
@_budget(500)
def find(query: tuple[str, ...], budget: int) -> common.Reply:
    """Search the skills, bodies included."""
    return _answer(lambda here, known: views.find(here, known, " ".join(query), budget), _listing)


@skills.command("show")
@click.argument("name")
def show(name: str) -> common.Reply:
    """One skill's text."""

    def render(data: views.SkillInFull) -> str:
        beside = f"\n\nBeside {data['path']}: {strings.some(data['resources'], 20)}"
        return data["body"] + beside if data["resources"] else data["body"]

    return _answer(lambda here, known: views.show(here, catalogue.named(known, name)), render)


@skills.command("why")
@click.argument("words", nargs=-1, metavar="[NAME] TASK")
@click.option("--task", help="The task; the argument is then the skill's name.")
def why(words: tuple[str, ...], task: str | None) -> common.Reply:
    """Why each skill, or the one named, is chosen for a task or passed over."""
    if not words and not task:
        raise click.UsageError("Give a task.")

    def view(here: Repo, known: list[Skill]) -> views.Why:
        if task and not words:
            return views.why(here, known, task, None)
        if task or (words[1:] and any(skill.name == words[0] for skill in known)):
            only = catalogue.named(known, words[0])
            return views.why(here, known, task or " ".join(words[1:]), only)
        return views.why(here, known, " ".join(words), None)

    def render(data: views.Why) -> str:
        rows = [
            [
                one["name"],
                "chosen" if one["chosen"] else "passed over",
                f"{one['score']:.2f}",
                ", ".join(f"`{r['word']}` in its {r['field']}" for r in one["reasons"]),
            ]
            for one in data["skills"]
        ]
        table = strings.columns(rows) or "No skill shares a word with this task."
        return f"{table}\n\nA skill needs {data['needed']:.2f} to be chosen."

    return _answer(view, render)


@skills.command("eval")
@click.argument("cases", required=False, metavar="[FILE]")
def eval_(cases: str | None) -> common.Reply:
    """Precision and recall of `skills brief`. Default FILE: .handrail/skills/eval.yaml."""

    def render(data: views.Evaluation) -> str:
        rows = [
            [strings.one_line(case["task"], 60), f"{kind}: {', '.join(names)}"]
            for case in data["cases"]
            for kind, names in (("missed", case["missed"]), ("extra", case["extra"]))
            if names
        ]
        precision, recall = (
            "unknown" if share is None else f"{share:.0%}"
            for share in (data["precision"], data["recall"])
        )
        summary = (
            f"{strings.count(len(data['cases']), 'case')}: precision {precision}, recall {recall}."
        )
        return f"{strings.columns(rows)}\n\n{summary}".lstrip()

    return _answer(lambda here, known: views.evaluate(here, known, cases), render)


@skills.command("install")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@harness_option
@common.previews
def install_(
    names: tuple[str, ...], harnesses: tuple[str, ...], yes: bool, diff: bool
) -> common.Reply:
    """Copy skills to where each agent reads them.

    Without a name: the commands skill, the operator agent, and fresh copies of those installed.
    """
    here = repo.require()
    chosen = tuple(LOADERS if "all" in harnesses else harnesses or presence.in_use(here))
    if not chosen:
        hint = "Name yours with --harness."
        raise Refused("no-harness", "No coding agent was found here or on PATH.", hint=hint)
    plan, known = Plan(here, "skills install"), catalogue.load(here)
    if not names:
        install(plan, SetupOptions(chosen))
    add(plan, [catalogue.named(known, name) for name in names or [OPERATOR]], chosen)
    if choose(here, (), (), local=False, mcp=False).local:
        keep_out_of_git(plan)
    return common.conclude(plan, yes=yes, diff=diff, data={"harnesses": chosen})


@skills.command("compile")
@click.argument("sources", nargs=-1, type=click.Path(exists=True), metavar="[FILE]...")
@click.option("--out", metavar="DIR", help="Default: .agents/skills.")
@common.previews
def compile_(sources: tuple[str, ...], out: str | None, yes: bool, diff: bool) -> common.Reply:
    """Convert Markdown files to the Agent Skills layout. Default: those in .handrail/skills/.

    A missing name comes from the file's name, and a missing description from its first paragraph.
    Keys outside the layout move under `metadata`.
    """
    plan = Plan(repo.require(), "skills compile")
    folder = os.path.abspath(out) if out else SHARED_SKILLS
    names = [conversion.convert(plan, file, folder) for file in sources or conversion.sources(plan)]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise click.UsageError(f"Two of these files would both be the skill `{twice}`.")
    if not names:
        plan.note(f"There is nothing in {SKILLS}/. Name the files to convert.")
    return common.conclude(plan, yes=yes, diff=diff, data={"skills": names})


@common.group("graph")
def graph() -> None:
    """Check the skills on disk."""


@graph.command("lint")
def lint_() -> common.Reply:
    """Check each skill's front matter, links, requirements and copies."""
    result = lint.run(repo.find_or_folder())
    lines = [
        strings.one_line(f"{one.level} {one.file}: {one.detail}") + f"\n  → {one.remedy}"
        for one in result.problems
    ]
    verdict = "PASS" if result.ok else "FAIL"
    lines.append(f"{verdict}: {strings.count(result.checked, 'skill file')}.")
    return common.Reply(result.as_json(), "\n".join(lines), exit_code=int(not result.ok))
