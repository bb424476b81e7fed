"""The GitHub workflow that has `ci run` judge every pull request."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import TypedDict
from urllib.parse import unquote, urlsplit

from handrail.core import git, yamlio
from handrail.core.errors import Refused
from handrail.edits.changes import Plan
from handrail.rules import catalogue, outputs
from handrail.testing import preparation

PATH = ".github/workflows/handrail.yml"
_TEMPLATE = os.path.join(os.path.dirname(os.path.dirname(__file__)), "assets/rules/workflow.yml")
_FETCHABLE = re.compile(r"(handrail(\[[\w, -]*\])? *@ *)?(git\+(https|ssh)|https)://[^\s/]+/\S+")
# What 0.1.0 wrote when it was given no --setup.
_GUESSED = (
    "pipx install uv && uv sync --frozen",
    "pipx install poetry && poetry install",
    "pip install -r requirements.txt pytest",
    "pip install -e . pytest",
    "corepack enable && pnpm install --frozen-lockfile",
    "corepack enable && yarn install",
    "npm ci",
)
# For each program that GitHub's runner lacks.
_INSTALL = {
    "pnpm": "corepack enable",
    "yarn": "corepack enable",
    "bun": "npm install --global bun",
    "uv": "pipx install uv",
    "poetry": "pipx install poetry",
    "pdm": "pipx install pdm",
    "pipenv": "pipx install pipenv",
    "bundle": "sudo gem install bundler && bundle config set --global path ~/.gems",
}
_NODE_VERSION_FILES = (".nvmrc", ".node-version")


class Chosen(TypedDict):
    source: str
    setup: str
    """What CI will run, whether the workflow names it or not."""


def write(plan: Plan, source: str | None, setup: str | None) -> Chosen:
    """Create or refresh the workflow. What is not given stays as the workflow has it."""
    text = plan.read(PATH)
    if text and outputs.present(text, PATH) is None:
        hint = "Rename it, then run this again."
        raise Refused("workflow-exists", f"{PATH} is yours, so it was left alone.", hint=hint)
    before, settings = _variables(text or ""), catalogue.team_settings(plan)
    source = source or before.get("HANDRAIL_SOURCE") or installed_from() or ""
    own = preparation.find(plan.repo.root, settings.setup, settings.packages)
    if setup is None:
        setup = before.get("PROJECT_SETUP", "")
        is_old_guess = setup in _GUESSED and _is_old(text or "")
        setup = "" if is_old_guess and (own.command or own.doubts) else setup
    _refuse_unsafe(source, setup)
    used = preparation.find(plan.repo.root, setup, settings.packages) if setup else own
    for doubt in used.doubts:
        plan.note(doubt)
    named = preparation.find(plan.repo.root, settings.test).programs
    values = {
        "source": _scalar(source, 4),
        "setup": _scalar(setup, 4),
        "branch": _scalar(_default_branch(plan), 8),
        "submodules": "recursive" if own.submodules else "false",
        "tools": "".join(_tool_steps(plan, [*used.programs, *named])),
    }
    with open(_TEMPLATE, encoding="utf-8") as file:
        template = file.read().replace("<tools>\n", "<tools>")
    body = re.sub(r"<(\w+)>", lambda name: values[name[1]], template)
    outputs.put(plan, outputs.Output(PATH, re.sub(r"(?m)^(  PROJECT_SETUP:) $", r"\1", body)))
    return {"source": source, "setup": used.command}


def _refuse_unsafe(source: str, setup: str) -> None:
    hint = "Give --source, as pip takes it: git+https://HOST/OWNER/handrail@COMMIT."
    if not source:
        message = (
            "The workflow must install Handrail, and this copy does not say where it came from."
        )
        raise Refused("no-source", message, hint=hint)
    if "${{" in source + setup or re.search(r"https?://[^/\s]*@|ssh://[^/\s@]*:[^/\s]*@", source):
        raise Refused(
            "unsafe-source",
            "A workflow is committed, so it takes no password and no ${{ }} expression from here.",
            hint="Give a source that the runner can reach without one.",
        )
    if not _FETCHABLE.fullmatch(source):
        message = (
            "The source must be an https or ssh URL. A runner does not have your files, "
            "and Handrail is on no package index, where anyone could take its name."
        )
        raise Refused("unsafe-source", message, hint=hint)


def _scalar(text: str, indent: int) -> str:
    """Text as YAML without quotes, since a formatter would choose its own."""
    if not text or (
        re.fullmatch(r"[a-z][\w/@+.:=-]*[\w/]", text) and yamlio.load(text, PATH).value == text
    ):
        return text
    lines = text.strip().splitlines()
    return "\n".join(["|-", *(f"{' ' * indent}{line}".rstrip() for line in lines)])


def _default_branch(plan: Plan) -> str:
    return (git.default_branch(plan.repo) or plan.repo.branch() or "main").removeprefix("origin/")


def _tool_steps(plan: Plan, programs: list[str]) -> Iterator[str]:
    pins = [name for name in _NODE_VERSION_FILES if os.path.exists(plan.repo.path(name))]
    if pins and "node" in programs:
        yield "      - uses: actions/setup-node@v6\n        with:\n"
        yield f"          node-version-file: {pins[0]}\n          package-manager-cache: false\n"
    if lines := dict.fromkeys(_INSTALL[program] for program in programs if program in _INSTALL):
        yield f"      - name: Install the project's tools\n        run: {' && '.join(lines)}\n"


def _is_old(text: str) -> bool:
    return "handrail ci run" not in text


def refresh(plan: Plan) -> None:
    """Bring an existing workflow to this version. A source elsewhere is its owner's choice."""
    text = plan.read(PATH) or ""
    before, ours = _variables(text).get("HANDRAIL_SOURCE", ""), installed_from() or ""
    follows = ours.startswith("git+") and ours.rpartition("@")[0] == before.rpartition("@")[0]
    follows |= bool(ours) and not _FETCHABLE.fullmatch(before)
    try:
        write(plan, ours if follows else None, None)
    except Refused as error:
        plan.note(f"{PATH} stays as it is. {error.message} Run `handrail ci --source URL --yes`.")
        return
    if not follows:
        needs = ", which must have `ci run` (0.2 or later)" if _is_old(text) else ""
        plan.note(
            f"CI installs Handrail from {before}{needs}; `handrail ci --source` changes that."
        )


def remove(plan: Plan) -> None:
    if plan.repo.relative(PATH) and outputs.has_region(plan, PATH):
        outputs.take_out(plan, PATH)


def _variables(text: str) -> dict[str, str]:
    try:
        found = yamlio.load(text, PATH).value["env"]
        return {key: "" if value is None else str(value) for key, value in found.items()}
    except (Refused, TypeError, KeyError, AttributeError):
        return {}


def installed_from() -> str | None:
    """What pip recorded about this install (PEP 610), as a source that a runner could fetch."""
    from importlib import metadata

    try:
        record = json.loads(metadata.distribution("handrail").read_text("direct_url.json") or "{}")
    except (metadata.PackageNotFoundError, ValueError):
        return None
    return source_of(record.get("url", ""), record.get("vcs_info", {}).get("commit_id"))


def source_of(url: str, commit: str | None) -> str | None:
    if url.startswith("file:"):  # a checkout: its remote, at the last commit that was pushed
        folder = unquote(urlsplit(url).path)
        if not os.path.exists(os.path.join(folder, ".git")):
            return None
        url = git.maybe(folder, "remote", "get-url", "origin") or ""
        if not (commit := git.maybe(folder, "merge-base", "HEAD", "@{upstream}")):
            return None
    found = re.fullmatch(r"(?:https|ssh)://(?:[^/]*@)?(.+)|\w+@([\w.-]+):(.+)", url)
    if not found:
        return None
    place = f"https://{found[1] or f'{found[2]}/{found[3]}'}"
    return f"git+{place}@{commit}" if commit else place
