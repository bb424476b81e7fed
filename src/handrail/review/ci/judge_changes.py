"""What a change does to its own judge: settings, rules, the workflow and the checks' own files."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

import msgspec

from handrail.core import config, git, git_diff, strings
from handrail.core.errors import HandrailError
from handrail.core.paths import CONFIG, GOAL_FOLDERS, HOME, IGNORE_LIST, LOCK, is_within
from handrail.core.problems import Problem
from handrail.edits.changes import Plan
from handrail.formatting import meaning
from handrail.goals import branch_changes
from handrail.review.ci.findings import Code
from handrail.review.ci.proposal import RULE_FILES, SETTINGS_FILES, Proposal
from handrail.rules import catalogue, outputs, workflow
from handrail.rules.catalogue import Catalogue
from handrail.rules.change import text_of
from handrail.rules.rule import Rule
from handrail.testing import config_files

_ONCE_MERGED = "It takes effect once this is merged. Approve only if the team means it."
_EXEMPTS = re.compile(rf"(?!#|{re.escape(HOME)}/).*\slinguist-(generated|vendored)")
_JUDGING = (
    *("requires", "packages", "stack", "test", "setup"),
    *("policies", "goals", "turns", "notify", "gates", "rules", "limits", "packs"),
)


def find(proposal: Proposal) -> Iterator[Problem]:
    if proposal.base_fault and proposal.own_settings:
        detail = f"{proposal.base_fault}, so the change is judged by the settings that it brings."
        yield Code.JUDGE_CHANGED.at("warning", CONFIG, detail, "Review them.")
    elif any(is_within(path, *RULE_FILES) for path in proposal.touched):
        yield from _settings(proposal)
        yield from _rules(proposal)
    yield from _other_files(proposal)
    if git_diff.names(proposal.repo, git_diff.between(proposal.fork, proposal.tip), RULE_FILES):
        detail = f"{proposal.base} has newer rules or settings than this branch, and they judge it."
        yield Code.NOT_JUDGED.at("info", "", detail, "If a gate lacks its files, merge the base.")


def is_all_judge(proposal: Proposal) -> bool:
    """Whether the change holds nothing but settings, rules and what is generated from them."""

    def is_judge(path: str) -> bool:
        if is_within(path, *SETTINGS_FILES, HOME, workflow.PATH):
            return not is_within(path, *GOAL_FOLDERS)
        versions = (
            git.blob(proposal.repo, f"{proposal.fork}:{path}"),
            text_of(proposal.repo, path),
        )
        texts = [data and data.decode(errors="replace") for data in versions]
        if not (path.endswith((".md", ".mdc")) or path in outputs.BASELINES):
            return False
        try:
            before, after = (outputs.own_text(text or None, path, head=True) for text in texts)
        except HandrailError:
            return False
        return meaning.same(path, before or "", after or "")

    return bool(proposal.touched) and all(map(is_judge, proposal.touched))


def checks_changed(proposal: Proposal, commands: list[str]) -> Iterator[Problem]:
    """The scripts and runners' settings behind the commands run as the change has them."""
    patterns = config_files.configuration(proposal.repo, commands, [], [])
    history = branch_changes.History(proposal.repo, proposal.fork, None, {})
    for touched in history.touched(patterns) if patterns else ():
        file, _, section = touched.path.partition("#")
        what = f"Its {strings.code(section)}" if section else "It"
        detail = f"{what} steers a check that judges this change, and is {touched.how} here."
        yield Code.CHECK_CHANGED.at("warning", file, detail, "See that it demands no less.")


def _settings(proposal: Proposal) -> Iterator[Problem]:
    try:
        before, after = map(_values, (proposal.settings_at(proposal.fork), proposal.own_settings))
    except HandrailError:
        return  # `check` names the fault, if it is the change's
    for key in sorted(before.keys() | after.keys()):
        if before.get(key) != after.get(key):
            was, now = (strings.code(values.get(key, "unset")) for values in (before, after))
            detail = f"{strings.code(key)} goes from {was} to {now}."
            yield Code.JUDGE_CHANGED.at("warning", CONFIG, detail, _ONCE_MERGED)


def _values(texts: dict[str, str]) -> dict[str, str]:
    """Each setting that bears on a verdict or a guard, by its dotted key."""

    def flat(key: str, value: object) -> Iterator[tuple[str, str]]:
        if not isinstance(value, dict):
            yield key, json.dumps(value, ensure_ascii=False)
            return
        for name, item in value.items():
            yield from flat(f"{key}.{name}", item)

    tables = msgspec.to_builtins(config.parse(texts))
    return dict(pair for key in _JUDGING for pair in flat(key, tables.get(key, {})))


def _rules(proposal: Proposal) -> Iterator[Problem]:
    try:
        own = catalogue.load(Plan(proposal.repo, "ci"))
    except HandrailError:
        return
    if (earlier := proposal.rules_at(proposal.fork)) is None:
        return
    before, after = ({rule.id: rule for rule in each.active} for each in (earlier, own))
    for id, rule in (before | after).items():
        if id not in after:
            said = "no longer applies"
        elif id not in before:
            said = "is new" if rule.source != catalogue.BUILT_IN else ""
        else:
            said = _difference(before[id], rule, earlier, own)
        if said:
            file = rule.source
            if file == catalogue.BUILT_IN:
                file = CONFIG if CONFIG in proposal.touched else LOCK
            detail = f"The rule {strings.code(id)} {said}."
            yield Code.JUDGE_CHANGED.at("warning", file, detail, _ONCE_MERGED)


def _difference(old: Rule, new: Rule, earlier: Catalogue, own: Catalogue) -> str:
    kept = {(check.name, check.argument) for check in new.checks}
    if lost := [f"{c.name} {c.argument}" for c in old.checks if (c.name, c.argument) not in kept]:
        return f"no longer checks {strings.some([*map(strings.code, lost)])}"
    if (old.scope, earlier.folders(old)) != (new.scope, own.folders(new)):
        return f"now applies to {strings.some([*map(strings.code, new.scope or own.folders(new))])}"
    is_same = meaning.same("rule.md", old.body, new.body) and old.priority == new.priority
    is_same &= len(old.checks) == len(new.checks)
    return "" if is_same else "is changed"


def _other_files(proposal: Proposal) -> Iterator[Problem]:
    for path in proposal.touched:
        if path not in (workflow.PATH, IGNORE_LIST) and not path.endswith(".gitattributes"):
            continue
        old, new = git.blob(proposal.repo, f"{proposal.fork}:{path}"), text_of(proposal.repo, path)
        before, after = (
            set((data or b"").decode(errors="replace").splitlines()) for data in (old, new)
        )
        if path == workflow.PATH:
            then = branch_changes.version(proposal.repo, path, proposal.fork)
            if then != branch_changes.version(proposal.repo, path):
                detail = "The workflow that runs these checks is changed, and runs as changed."
                remedy = "See that it still runs `handrail ci run` against the base."
                yield Code.JUDGE_CHANGED.at("warning", path, detail, remedy)
        elif path == IGNORE_LIST:
            if gone := sorted(line for line in before - after if line.strip()[:1] not in ("", "#")):
                detail = f"Agents may now read {strings.some([*map(strings.code, gone)])}."
                yield Code.JUDGE_CHANGED.at("warning", path, detail, _ONCE_MERGED)
        elif marked := sorted(line for line in after - before if _EXEMPTS.match(line)):
            detail = (
                f"{strings.code(marked[0])} can exempt files from size rules and from the diff."
            )
            yield Code.JUDGE_CHANGED.at("warning", path, detail, "See that no person writes them.")
