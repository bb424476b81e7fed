"""The `destroy` policy: recursive deletion of what no snapshot holds. Hot path."""

from __future__ import annotations

import os

from handrail.core import globs
from handrail.core.paths import CACHES, is_within
from handrail.guards import scratch
from handrail.guards.breach import Breach
from handrail.shell import parser
from handrail.shell.options import Options
from handrail.shell.syntax import UNKNOWN
from handrail.shell.wrappers import SOME_OF

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from handrail.core.repo import Repo
    from handrail.harnesses.events import Event
    from handrail.shell.wrappers import Command

_REMEDY = "Delete only inside the project or a temporary folder, or ask the owner."
_EVERYTHING = (["*"], ["**"], ["**", "*"])
_MOST_MATCHES = 200
_HISTORY = ("objects", "refs", "logs", "modules", "lfs", "worktrees", "reftable")
_CACHES = {
    *map(str.lower, CACHES),
    *(".cache", "caches", "venv", ".next", ".nuxt", ".pnpm-store", "deriveddata", "*.pyc"),
}
# A person may also keep a checkout under one of these names.
_OUTPUT = "build _build dist target out coverage cache tmp temp .tmp scratch"
_HOME_CACHES = (
    ".npm .yarn/berry .bun/install .cargo/registry .cargo/git .m2/repository"
    " .ivy2 .nuget/packages .node-gyp .ccache .pub-cache .cocoapods/repos go/pkg"
    " .conda/pkgs .local/share/pnpm/store .local/share/virtualenvs Library/pnpm/store"
)
_SYSTEM_CACHES = ("/var/lib/apt/lists",)
_CACHE_VARIABLES = ("XDG_CACHE_HOME", "GOCACHE", "GOMODCACHE", "CARGO_TARGET_DIR", "UV_CACHE_DIR")
_RSYNC_VALUED = "-e --rsh -f --filter --exclude --include --exclude-from --include-from"


def of_line(event: Event, commands: list[Command]) -> list[Breach]:
    """`commands` is the line as read without the environment, which only unknown paths need."""
    targets = _targets(commands)
    losses = [_loss(event.repo, target) for target in targets]
    if any(UNKNOWN in target for target in targets):
        known, unset = _variables(event.command)
        losses += [_loss(event.repo, target) for target in _read_again(event, known)]
        if unset and not any(losses):
            names = " or ".join(f"${name}" for name in unset)
            for target in _read_again(event, known | dict.fromkeys(unset, "")):
                # An earlier call may have set the variable, so only the worst outcomes count.
                folder = os.path.normpath(target.rstrip("*"))
                if UNKNOWN not in target and is_within(scratch.home(), os.path.realpath(folder)):
                    losses.append(f"{folder} if {names} is empty, and nothing here sets it")
    return _breaches(losses)


def of_edits(event: Event) -> list[Breach]:
    paths = [os.path.join(event.cwd, edit.given) for edit in event.edits if edit.deletes]
    return _breaches(_loss_at(event.repo, path) for path in paths if os.path.isdir(path))


def _breaches(losses: Iterable[str]) -> list[Breach]:
    return [Breach("destroy", f"this deletes {loss}", _REMEDY) for loss in losses if loss]


def _read_again(event: Event, variables: dict[str, str]) -> list[str]:
    return _targets(parser.commands(event.command, event.cwd, event.repo.root, variables))


def _variables(line: str) -> tuple[dict[str, str], list[str]]:
    """The line's variables that the environment sets, and those that nothing sets or tests."""
    import re

    names = dict.fromkeys(re.findall(r"\$\{?([A-Za-z_]\w*)", line))
    known = {name: os.environ[name] for name in names if name in os.environ and name != "OLDPWD"}
    if re.search(r"(?:^|[\s;&(])(?:source|\.|eval|set +-[a-z]*u[a-z]*|nounset)[\s;]", line):
        return known, []
    named = re.findall(r"(?<![\w${/.-])\w+", line)  # as by `read` or `for`
    tested = re.findall(r"""-[nzde] +["']?\$\{?(\w+)""", line) + re.findall(r"\{(\w+):[?=]", line)
    settled = {*known, *named, *tested, "PWD", "OLDPWD", "RANDOM", "REPLY", "UID", "_"}
    return known, [name for name in names if name not in settled]


def _targets(commands: list[Command]) -> list[str]:
    """The absolute paths and globs that are deleted with all that is below them."""
    found = []
    for command in commands:
        for word in () if command.guessed else _deleted_by(command):
            path = word.removeprefix(SOME_OF)
            if path != word and path.endswith("/*"):
                path = path.removesuffix("*") + UNKNOWN
            if path:
                found.append(path if path[0] == UNKNOWN else os.path.join(command.folder, path))
    return list(dict.fromkeys(found))


def _deleted_by(command: Command) -> Iterator[str]:
    program = command.program
    options = Options(command.words[1:], _RSYNC_VALUED if program == "rsync" else "")
    if options.has("--help --version -n --dry-run"):
        return
    if program in ("rm", "rimraf", "unlink", "shred"):
        is_recursive = program == "rimraf" or options.has("-r -R --recursive")
        yield from (word for word in options.operands if is_recursive or "/**/" in word)
    elif program == "rsync" and any(name.startswith("--del") for name, _ in options.given):
        *sources, target = options.operands or [""]
        if ":" not in target.partition("/")[0]:  # else it is on another machine
            yield from (os.path.join(target, os.path.basename(source), "") for source in sources)


def _loss(project: Repo, target: str) -> str:
    """What deleting a path or a glob would lose for good; empty for nothing, or if not known."""
    parts = target.split("/")
    fixed = next(
        (at for at, part in enumerate(parts) if UNKNOWN in part or not globs.is_literal(part)), None
    )
    if fixed is None or os.path.lexists(target):
        return _loss_at(project, target)
    folder, rest = "/".join(parts[:fixed]) + "/", [part for part in parts[fixed:] if part]
    if target[0] == UNKNOWN:
        return ""
    if rest in _EVERYTHING:
        return _loss_at(project, folder)
    if "**" in rest or UNKNOWN in target:
        return _loss_below(project, project.spelled(os.path.realpath(folder)), rest)
    import glob
    import itertools

    matches = list(itertools.islice(glob.iglob(target.replace("[^", "[!")), _MOST_MATCHES))
    return next(filter(None, (_loss_at(project, path) for path in matches or [target])), "")


def _loss_below(project: Repo, folder: str, rest: list[str]) -> str:
    """For a search through a folder, or for a name in it that only running the line would tell."""
    if rest == ["**", ".git"] and is_within(project.root, folder):
        return "the repository's history, in .git"
    if is_within(folder, project.root):
        is_history = is_within(folder, project.common_dir) and rest[-1] == UNKNOWN
        return _loss_at(project, folder) if is_history else ""
    could_be_free = is_within(project.root, folder) or is_within(scratch.home(), folder)
    if ("**" not in rest and could_be_free) or ".." in rest:
        return ""
    path = os.path.join(folder, *rest).replace(UNKNOWN, "*")
    return _loss_outside(project, path)


def _loss_at(project: Repo, given: str) -> str:
    parent, name = os.path.split(given)
    # Without a closing slash, a link is removed and not followed.
    is_followed = name in ("", ".", "..")
    path = os.path.realpath(given) if is_followed else os.path.join(os.path.realpath(parent), name)
    path = project.spelled(path)
    if is_within(scratch.home(), path):
        return "the home folder" if path == scratch.home() else f"{path}, with the home folder"
    if is_within(project.root, path):
        return "the whole project" if path == project.root else f"{path}, with the whole project"
    history = [os.path.join(project.common_dir, name) for name in _HISTORY]
    if path == project.path(".git") or is_within(project.common_dir, path):
        return "the repository's history, in .git"
    if os.path.islink(path) or os.path.isfile(path):
        return ""
    if path in history or is_within(path, history[0]):
        return f"part of the repository's history, in {path}"
    if not is_within(path, project.root) and not is_within(path, project.common_dir):
        return _loss_outside(project, path)
    is_nested = os.path.basename(path) == ".git" and os.path.isdir(path)
    if is_nested and not {*_names(project, path)} & {*_CACHES, *_OUTPUT.split()}:
        return f"the history of the repository in {os.path.dirname(path)}"
    return ""


def _loss_outside(project: Repo, path: str) -> str:
    caches = [os.path.join(scratch.home(), name) for name in _HOME_CACHES.split()]
    caches += filter(os.path.isabs, (os.getenv(name, "") for name in _CACHE_VARIABLES))
    names = set(_names(project, path))
    is_free = (
        scratch.is_temporary(path, project)
        or is_within(path, *map(os.path.realpath, (*caches, *_SYSTEM_CACHES)))
        or names.intersection(_CACHES)
        or (names.intersection(_OUTPUT.split()) and not os.path.lexists(f"{path}/.git"))
    )
    return "" if is_free else f"{path}, which is outside the project"


def _names(project: Repo, path: str) -> list[str]:
    """A path's names, past those that it shares with the project or with home."""
    shared = max(
        (os.path.commonpath([path, own]) for own in (project.root, scratch.home())), key=len
    )
    return path[len(shared) :].lower().split("/")
