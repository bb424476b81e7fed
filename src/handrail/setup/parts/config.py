"""`handrail.toml`, and the health of the installation around it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping

from handrail.core import (
    config,
    consent,
    git,
    project_type,
    settings,
    state,
    strings,
    user_settings,
    workspaces,
)
from handrail.core.errors import BadConfig, HandrailError
from handrail.core.paths import CONFIG, LOCAL_CONFIG
from handrail.core.repo import Repo
from handrail.edits import tomledit, undo
from handrail.edits.changes import Plan
from handrail.gates import declared
from handrail.ledger.writer import Ledger
from handrail.setup import git_exclude
from handrail.setup.model import Diagnosis, Fault, Healthy, SetupOptions
from handrail.setup.parts import agent_hooks
from handrail.testing import detection

_Value = str | list[str] | None

_KEYS = ("workspace", "harnesses", "packages", "stack", "test")
_HEAD = "# Handrail's settings for this project. Every key is optional.\n"
_FOOT = """
# [policies]        # deny, ask or off
# push = "ask"
# rewrite = "ask"

# [gates]
# pre_commit = ["secret-scan"]
"""


def install(plan: Plan, options: SetupOptions) -> None:
    repo = plan.repo
    now = settings.current(repo)
    name = LOCAL_CONFIG if options.local else CONFIG
    typed = config.table_of(CONFIG, plan.read(CONFIG) or "")
    if options.local:
        typed |= config.table_of(LOCAL_CONFIG, plan.read(LOCAL_CONFIG) or "")
    values: dict[str, _Value] = {"harnesses": [*options.harnesses], "packages": [*options.packages]}
    if not typed.get("workspace"):
        used_before = now.workspace != now.provisional
        values["workspace"] = now.workspace if used_before else os.urandom(8).hex()
    if not repo.is_initialised():
        values |= _detected(repo, options.packages)
    values = {
        key: values[key] for key in _KEYS if values.get(key) not in (None, [], typed.get(key))
    }
    if plan.read(name) is None:
        plan.write(name, _template(values))
    else:
        for key, value in values.items():
            tomledit.put(plan, [key], value, name)
    if repo.git_dir:
        git_exclude.hide(plan, [LOCAL_CONFIG])  # people write it by hand, at any time
    tomledit.assume(plan)
    id = settings.current(repo).workspace
    plan.then(lambda: _join(repo, id))


def _detected(repo: Repo, packages: Iterable[str]) -> dict[str, _Value]:
    folders = [repo.root, *map(repo.path, packages)]
    return {
        "stack": [*dict.fromkeys(s for folder in folders for s in project_type.detect(folder))],
        "test": detection.detect_test_command(repo.root),
    }


def _join(repo: Repo, id: str) -> None:
    consent.accept(repo, [consent.workspace(id)])
    settings.forget(repo)
    ledger = Ledger.of(repo)
    ledger.adopt_earlier()
    workspaces.note_member(repo, ledger.workspace)


def remove(plan: Plan) -> None:
    for name in (CONFIG, LOCAL_CONFIG):
        if (text := plan.read_bytes(name)) is None:
            continue
        if _is_template(plan.repo, text):
            plan.delete(name)
        else:
            plan.skip(name, "it holds your own settings")


def _template(values: Mapping[str, _Value]) -> str:
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items()]
    return _HEAD + "".join(lines) + _FOOT


def _is_template(repo: Repo, data: bytes) -> bool:
    """Whether `init` would write it again, so that deleting it loses nothing."""
    text = data.decode(errors="replace").replace("\r\n", "\n")
    try:
        values = config.table_of(CONFIG, text)
    except BadConfig:
        return False
    if not (set(values) <= set(_KEYS) and text.split() == _template(values).split()):
        return False
    detected = _detected(repo, settings.last_good(repo)[0].packages)
    return all(values[key] == detected[key] for key in detected if key in values)


def test_program_lack(repo: Repo) -> HandrailError | None:
    """The test command's program, if it is not to be found. The command itself is not run."""
    test = detection.test_command(repo) or ""
    gate = declared.Gate("test", "", "command", test, "", (), 0)
    typo = strings.typeset(first := test.partition(" ")[0])
    if not (program := first if typo else declared.missing_program(repo, gate)):
        return None
    return HandrailError(
        "test-unrunnable",
        f"The test command `{strings.one_line(test, 120)}` cannot run: `{program}` is not found.",
        hint=typo or f"Install it, or set `test` in {CONFIG}.",
    )


def _user_settings(repo: Repo) -> Iterator[Diagnosis]:
    for line in user_settings.leave_out_lines():
        if not os.path.isabs(line) or ("*" in line and not os.path.exists(line)):
            path = user_settings.leave_out_file()
            detail = f"`{strings.one_line(line, 120)}` in {path} leaves nothing out."
            remedy = "Name one folder, starting with `/` or `~/`. All below it is left out too."
            yield Fault.new("warning", "leave-out-unread", detail, remedy, path)
    if user_settings.leaves_out(repo):
        yield Healthy("left-out", "Your user-level hooks leave this repository out.")
    elif user_settings.outrank(repo):
        detail = "Your own settings hold here. The project's can only tighten them."
        if waiting := config.set_aside(repo, settings.current(repo).workspace):
            detail += f" Set aside until `handrail init`: {', '.join(waiting)}."
        yield Healthy("user-level", detail)


def diagnose(repo: Repo) -> Iterator[Diagnosis]:
    yield from _user_settings(repo)
    if repo.is_initialised():
        yield Healthy("config", "The configuration is valid.")
    elif not agent_hooks.serves_everywhere(repo):
        first = "`handrail import --yes`, then " if os.path.exists(repo.path("simt.json")) else ""
        remedy = f"Run {first}`handrail init --yes`."
        yield Fault.new("warning", "not-set-up", f"There is no {CONFIG}.", remedy)
    found = ", ".join(project_type.stacks(repo)) or "not recognised"
    test = detection.test_command(repo)
    if lack := test_program_lack(repo):
        yield Healthy("stack", f"Stack: {found}.")
        yield Fault.of("warning", lack)
    else:
        yield Healthy("stack", f"Stack: {found}. Tests: {f'`{test}`' if test else 'none found'}.")
    if git.tracked(repo, LOCAL_CONFIG):
        yield Fault.new(
            "warning",
            "local-config-tracked",
            f"{LOCAL_CONFIG} is tracked, so it overrides everyone's settings.",
            f"Run `git rm --cached {LOCAL_CONFIG}`.",
            LOCAL_CONFIG,
        )
    for path in undo.sets(repo):
        try:
            undo.read(repo, path)
        except state.Damaged as error:
            yield Fault.damaged(error, "That change can no longer be undone.")
        except HandrailError as error:
            yield Fault.of("warning", error, path)
