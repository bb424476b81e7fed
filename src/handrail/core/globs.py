"""Path globs, without `re`, so that hooks and commands agree on what a pattern covers.

A pattern is matched against the whole path from the repository's root. `*`, `?` and `[a-z]` stay
within one name, `**` spans folders, `{a,b}` is either, and a pattern that matches a folder covers
all below it. An accent matches whether it was saved with its letter or after it.

Hot path.
"""

from __future__ import annotations

from handrail.core.paths import composed, folded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


MOST_ALTERNATIVES = 64


def expand_braces(pattern: str) -> list[str]:
    """`*.{ts,tsx}` as two patterns. Past the limit, the rest keep their braces."""
    done, waiting = list[str](), [pattern]
    while waiting and len(done) < MOST_ALTERNATIVES:
        current = waiting.pop()
        if span := _innermost_choice(current):
            start, end = span
            options = reversed(current[start + 1 : end].split(","))
            waiting += [current[:start] + option + current[end + 1 :] for option in options]
        else:
            done.append(current)
    return list(dict.fromkeys(done + waiting))


def _innermost_choice(pattern: str) -> tuple[int, int] | None:
    after = 0
    while (end := pattern.find("}", after)) >= 0:
        start = pattern.rfind("{", after, end)
        if start >= 0 and "," in pattern[start:end]:
            return start, end
        after = end + 1
    return None


def _readings(pattern: str) -> list[str]:
    """A name that really holds braces still matches itself."""
    return [pattern, *expand_braces(pattern)] if "{" in pattern else [pattern]


def parts(pattern: str) -> list[str]:
    return [part for part in pattern.split("/") if part not in ("", ".")]


def is_literal(pattern: str) -> bool:
    return not any(char in pattern for char in "*?[") and not _innermost_choice(pattern)


def matches(pattern: str, path: str, *, any_case: bool = False) -> bool:
    """`any_case` is for a repository that `ignores_case`."""
    pattern, path = map(folded if any_case else composed, (pattern, path))
    return any(_walk(parts(reading), parts(path))[0] for reading in _readings(pattern))


def matches_any(
    patterns: list[str] | tuple[str, ...], path: str, *, any_case: bool = False
) -> bool:
    return any(matches(pattern, path, any_case=any_case) for pattern in patterns)


def unmatched(patterns: list[str] | tuple[str, ...], paths: list[str]) -> list[str]:
    """A phrase for each pattern that covers none of the project's `paths`, with the likely slip."""
    phrases = []
    for pattern in patterns:
        if not any(matches(pattern, path) for path in paths):
            anywhere = f"**/{pattern}"
            meant = any(matches(anywhere, path) for path in paths)
            phrases.append(
                f"`{pattern}` matches no file" + (f" (`{anywhere}` would)" if meant else "")
            )
    return phrases


def may_match_below(pattern: str, folder: str, *, any_case: bool = False) -> bool:
    """Whether something inside `folder` could match."""
    pattern, folder = map(folded if any_case else composed, (pattern, folder))
    return any(any(_walk(parts(reading), parts(folder))) for reading in _readings(pattern))


def overlap(one: str, other: str) -> bool:
    """Whether some path could match both. A last name with an extension is taken for a file's."""
    return any(_overlap(a, b) for a in expand_braces(one) for b in expand_braces(other))


def _overlap(one: str, other: str) -> bool:
    if matches(one, other) or matches(other, one):
        return True
    return _meet(_with_contents(one), _with_contents(other), "**", _names_overlap)


def _with_contents(pattern: str) -> list[str]:
    names = parts(pattern)
    return names if names and "." in names[-1][1:] else [*names, "**"]


def _names_overlap(one: str, other: str) -> bool:
    def share_a_character(first: str, second: str) -> bool:
        candidates = first + second + "".join(map(chr, range(32, 127)))
        return any(_one(first, 0, char) and _one(second, 0, char) for char in candidates)

    return one == other or _meet(_units(one), _units(other), "*", share_a_character)


def _units(name: str) -> list[str]:
    """A name's pattern cut into what matches one character each, and stars."""
    units = []
    while name:
        size = name.find("]", 2) + 1 if name[0] == "[" else 1
        units.append(name[: size or 1])
        name = name[size or 1 :]
    return units


def _meet(one: list[str], other: list[str], star: str, agree: Callable[[str, str], bool]) -> bool:
    """Whether two sequences can spell the same thing, where `star` stands for any run of items."""
    seen, pending = set(), [(0, 0)]
    while pending:
        if (place := pending.pop()) in seen:
            continue
        seen.add(place)
        here, there = place
        heads = one[here : here + 1] + other[there : there + 1]
        if star in heads:
            pending += [(min(here + 1, len(one)), there), (here, min(there + 1, len(other)))]
        elif len(heads) == 2 and agree(*heads):
            pending.append((here + 1, there + 1))
    return (len(one), len(other)) in seen


def _walk(pattern: list[str], names: list[str]) -> tuple[bool, bool]:
    """Whether the pattern was used up, and whether more names could still use it up."""
    positions = {0}
    for name in names:
        for index, part in enumerate(pattern):
            if part == "**" and index in positions:
                positions.add(index + 1)
        if len(pattern) in positions:
            return True, True
        positions = {
            index if pattern[index] == "**" else index + 1
            for index in positions
            if name_matches(pattern[index], name)
        }
    return len(pattern) in positions, bool(positions)


def name_matches(pattern: str, name: str) -> bool:
    """Match one file name. A name with brackets, such as `[id].tsx`, also matches itself."""
    if pattern == name or is_literal(pattern):
        return pattern == name
    here = there = 0
    star, resume = -1, 0
    while there < len(name):
        if pattern[here : here + 1] == "*":
            here = star = here + 1
            resume = there
        elif width := _one(pattern, here, name[there]):
            here, there = here + width, there + 1
        elif star >= 0:
            here, resume = star, resume + 1
            there = resume
        else:
            return False
    return not pattern[here:].strip("*")


def _one(pattern: str, at: int, char: str) -> int:
    """How much of the pattern at `at` matches one character; 0 when it does not."""
    head = pattern[at : at + 1]
    close = pattern.find("]", at + 2) if head == "[" else -1
    if close < 0:
        return int(head in ("?", char))
    members = pattern[at + 1 : close]
    negated = members[0] in "!^"
    members = members[negated:]
    found = False
    while members:
        if members[1:2] == "-" and len(members) > 2:
            found, members = found or members[0] <= char <= members[2], members[3:]
        else:
            found, members = found or members[0] == char, members[1:]
    return close + 1 - at if found != negated else 0
