"""Where each harness finds skills and agents, and the signs that it is set up."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

SHARED = ".agents/skills"
_CLAUDE = ".claude/skills"


@dataclass(frozen=True)
class Loader:
    skills: tuple[str, ...]
    """The project's folders of skills that it reads, its own first."""
    user_skills: tuple[str, ...]
    """The same, from the home folder."""
    user_marks: tuple[str, ...]
    """Paths in the home folder that show it is set up."""
    agent: str = ""
    """An agent's file, with `{}` for the name."""
    describes: bool = True
    """Its list of skills has their descriptions, and not only names and paths."""
    merges: bool = False
    """It lists a skill once, however many folders hold one of that name."""


LOADERS = {
    "claude": Loader((_CLAUDE,), (_CLAUDE,), (".claude", ".claude.json"), ".claude/agents/{}.md"),
    "codex": Loader(
        (".codex/skills", SHARED), (SHARED,), (".codex",), ".codex/agents/{}.toml", describes=False
    ),
    "gemini": Loader((".gemini/skills", SHARED), (SHARED,), (".gemini",), ".gemini/agents/{}.md"),
    "opencode": Loader(
        (".opencode/skills", _CLAUDE, SHARED),
        (_CLAUDE, SHARED),
        (".config/opencode",),
        ".opencode/agents/{}.md",
    ),
    "copilot": Loader(
        (".github/skills", SHARED, _CLAUDE), (SHARED,), (".copilot",), ".github/agents/{}.agent.md"
    ),
    "cursor": Loader(
        (".cursor/skills", SHARED, _CLAUDE, ".codex/skills"),
        (".cursor/skills",),
        (".cursor",),
        ".cursor/agents/{}.md",
    ),
    "windsurf": Loader(
        (".windsurf/skills", SHARED), (".codeium/windsurf/skills",), (".codeium/windsurf",)
    ),
    "cline": Loader((".cline/skills", _CLAUDE), (".cline/skills",), (".cline",)),
    "augment": Loader((".augment/skills", _CLAUDE, SHARED), (".augment/skills",), (".augment",)),
    "antigravity": Loader((SHARED,), (".gemini/antigravity/skills",), (".gemini/antigravity",)),
}
SKILL_FOLDERS = tuple(dict.fromkeys(f for loader in LOADERS.values() for f in loader.skills))


def skill_folders(harnesses: Iterable[str]) -> tuple[str, ...]:
    """The fewest folders that reach every one of these, with as few as possible reached twice."""
    loaders = [LOADERS[harness] for harness in harnesses]
    # Another harness's own folder is never used: it would make that harness look set up here.
    usable = list(dict.fromkeys([SHARED, *(loader.skills[0] for loader in loaders)]))

    def cost(folders: tuple[str, ...]) -> tuple[int, int]:
        reached = [(len({*folders} & {*loader.skills}), loader.merges) for loader in loaders]
        return sum(not n for n, _ in reached), sum(n > 1 and not merges for n, merges in reached)

    return min((c for n in range(len(usable) + 1) for c in combinations(usable, n)), key=cost)
