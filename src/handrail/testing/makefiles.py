"""The shell lines behind a target of make or a recipe of just. Nothing is run.

Conditions are not evaluated: every branch counts.
"""

import re
import shlex
from collections.abc import Callable
from typing import NamedTuple

from handrail.shell.syntax import UNKNOWN

_MAKE_ASSIGNMENT = r"(?:(?:export|override) +)*([\w.-]+) *(\+|\?|!|:{0,3})= *(.*)"
_MAKE_RULE = r"([^:=#\t][^:=#]*)::?(?!=)([^;#]*)(?:;(.*))?(?:#.*)?"
_JUST_RULE = r"@?([\w-]+)((?: +[+*$]*[\w-]+(?:=(?:'[^']*'|\"[^\"]*\"|[\w-]+))?)*) *:(?!=)([^#]*).*"
_MOST_EXPANSIONS = 8
_LONGEST_LINE = 20_000
_MOST_RULES = 200


class _Rule(NamedTuple):
    needs: list[str]
    lines: list[str]
    parameters: list[str]


def make(text: str, arguments: list[str], include: Callable[[str], str]) -> list[str] | None:
    """`arguments` are targets and `NAME=value` words. None when a target is not in the file."""
    given = dict(word.split("=", 1) for word in arguments if "=" in word)
    variables = {"MAKE": "make", "CURDIR": ".", "PWD": ".", "RM": "rm -f"} | given
    text = re.sub(
        r"(?m)^[-s]?include +(.*)", lambda m: "\n".join(map(include, m[1].split()[:20])), text
    )
    rules: dict[str, _Rule] = {}
    current: list[_Rule] = []
    for line in _joined(re.sub(r"(?m)^define .*\n(?:(?!endef|define ).*\n)*endef", "", text)):
        if line.startswith("\t"):
            for rule in current:
                rule.lines.append(line)
        elif found := re.fullmatch(_MAKE_ASSIGNMENT, line.partition("#")[0].strip()):
            name, how, value = found.groups()
            if name not in given and not (how == "?" and name in variables):
                value = _expand(value, variables) if ":" in how else value
                before = f"{variables.get(name, '')} " if how == "+" else ""
                variables[name] = UNKNOWN if how == "!" else before + value
        elif (found := re.fullmatch(_MAKE_RULE, line)) and "=" not in found[2]:
            current = [
                rules.setdefault(n, _Rule([], [], [])) for n in _expand(found[1], variables).split()
            ]
            for rule in current:
                rule.needs.extend(_expand(found[2], variables).split())
                rule.lines.extend(filter(None, [found[3]]))
    default = variables.get(".DEFAULT_GOAL") or next((n for n in rules if n[0] not in ".%"), "")
    targets = [word for word in arguments if "=" not in word] or [default]
    if not all(target in rules for target in targets):
        return None
    return [
        _expand(line, variables | {"@": name}).lstrip("\t @+-").replace("\1", "$")
        for name in _in_order(rules, targets)
        for line in rules[name].lines
    ]


def _expand(text: str, variables: dict[str, str]) -> str:
    """A dollar sign that is meant for the shell comes back as the character 1."""

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return variables.get(name, "" if re.fullmatch(r"[\w.-]+", name) else UNKNOWN)

    for _ in range(_MOST_EXPANSIONS):
        text = re.sub(r"\$[({]([^$(){}]+)[)}]|\$([@<^*])", value, text.replace("$$", "\1"))
        if len(text) > _LONGEST_LINE:
            return UNKNOWN
    return text


def just(text: str, arguments: list[str]) -> list[str] | None:
    """`arguments` are recipes, or one recipe and its values. None when it is not in the file."""
    variables: dict[str, str] = {}
    rules: dict[str, _Rule] = {}
    current = _Rule([], [], [])
    for line in _joined(text):
        if line[:1] in " \t":
            current.lines.append(line.strip())
        elif found := re.fullmatch(r"alias +([\w-]+) *:= *([\w-]+)", line):
            rules[found[1]] = _Rule([found[2]], [], [])
        elif found := re.fullmatch(r"(?:export +)?([\w-]+) *:= *(['\"])(.*)\2", line):
            variables[found[1]] = found[3]
        elif found := re.fullmatch(_JUST_RULE, line):
            current = _Rule(re.findall(r"[\w-]+", found[3]), [], shlex.split(found[2]))
            rules[found[1]] = current
    first, *values = arguments or list(rules)[:1] or [""]
    if first not in rules:
        return None
    targets = [first] if rules[first].parameters else [first, *values]
    scripts = []
    for name in _in_order(rules, targets):
        known = variables | _bound(rules[name].parameters, values if name == first else [])
        lines = [_interpolate(line.lstrip("@-"), known) for line in rules[name].lines if line]
        scripts += ["\n".join(lines)] if lines and lines[0].startswith("#!") else lines
    return scripts


def _bound(parameters: list[str], values: list[str]) -> dict[str, str]:
    bound = {}
    for at, parameter in enumerate(parameters):
        name, _, default = parameter.partition("=")
        taken = values[at:] if name[0] in "+*" else values[at : at + 1]
        bound[name.lstrip("+*$")] = " ".join(taken) or default
    return bound


def _interpolate(line: str, known: dict[str, str]) -> str:
    return re.sub(r"\{\{([^{}]*)\}\}", lambda found: known.get(found[1].strip(), UNKNOWN), line)


def _joined(text: str) -> list[str]:
    return [line[:_LONGEST_LINE].rstrip() for line in text.replace("\\\n", " ").splitlines()]


def _in_order(rules: dict[str, _Rule], targets: list[str]) -> list[str]:
    """Each rule once, after those that it needs."""
    seen: set[str] = set()
    ordered = []

    def visit(name: str) -> None:
        if name in rules and name not in seen and len(seen) < _MOST_RULES:
            seen.add(name)
            for needed in rules[name].needs:
                visit(needed)
            ordered.append(name)

    for target in targets:
        visit(target)
    return ordered
