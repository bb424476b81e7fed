"""The files that a shell command plainly writes to, as the edits that they amount to. Hot path."""

from __future__ import annotations

import os

from handrail.core import files, globs
from handrail.core.paths import is_within
from handrail.guards.partial_files import InPlace
from handrail.harnesses.events import Edit
from handrail.shell import git_commands
from handrail.shell.options import Options
from handrail.shell.parser import UNKNOWN, Command
from handrail.shell.prefilter import IN_PLACE_EDITORS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MOST_FILES = 5000
"""How many files of one folder or glob are looked at."""
_MOST_DELETED = 4 * MOST_FILES
_KERNEL_FOLDERS = ("/dev", "/proc", "/sys")
_COPY = "-t --target-directory -S --suffix"
_VALUED = {
    "cp": _COPY,
    "install": f"{_COPY} -m --mode -o --owner -g --group",
    "ln": _COPY,
    "mv": _COPY,
    "patch": "-i --input -p --strip -d --directory -o --output",
    "rsync": "-e --rsh --exclude --include --filter",
    "shred": "-n -s",
    "touch": "-d --date -r --reference -t",
    "truncate": "-s --size -r --reference",
}


class Copy(Edit):
    """The file gets the bytes of `source`."""

    __slots__ = ("source",)

    def __init__(self, path: str, source: str) -> None:
        super().__init__(path)
        self.source = source


class Shown(Edit):
    """The file gets what `call`, a `git show` or `git cat-file`, prints of one blob."""

    __slots__ = ("call",)

    def __init__(self, path: str, call: git_commands.Call) -> None:
        super().__init__(path)
        self.call = call


class Checkout(Edit):
    """Git writes the file as it is in `revision`, or in the index when that is empty."""

    __slots__ = ("revision",)

    def __init__(self, path: str, revision: str) -> None:
        super().__init__(path)
        self.revision = revision


class Patch(Edit):
    """A unified diff is applied, from the files in `sources` or else from `stdin`."""

    __slots__ = ("reverse", "sources", "stdin")

    def __init__(self, path: str, sources: list[str], stdin: str, *, reverse: bool) -> None:
        super().__init__(path)
        self.sources, self.stdin, self.reverse = sources, stdin, reverse


def of(command: Command) -> Iterator[Edit]:
    """Paths are absolute. An edit with no content and no replacements has an unknown result."""
    for operator, target in command.redirects:
        for path in _paths(command.folder, [target]):
            yield _redirected(command, path, appends=operator == ">>")
    if git_commands.is_git(command):
        yield from _by_git(git_commands.Call(command))
    else:
        yield from _by_program(command.program, command.words[1:], command.folder, command.stdin)


def _redirected(command: Command, path: str, *, appends: bool) -> Edit:
    if not appends and git_commands.is_git(command):
        call = git_commands.Call(command)
        if call.verb in ("show", "cat-file"):
            return Shown(path, call)
    sources = _paths(command.folder, command.words[1:]) if command.program == "cat" else []
    if not appends and len(sources) == 1 and os.path.isfile(sources[0]) and sources != [path]:
        return Copy(path, sources[0])
    return _written(path, command.stdout, appends=appends)


def _written(path: str, text: str, *, appends: bool) -> Edit:
    if UNKNOWN in text:
        return Edit(path)
    return Edit(path, replacements=[("", text)]) if appends else Edit(path, content=text)


def _by_program(program: str, arguments: list[str], folder: str, stdin: str) -> Iterator[Edit]:
    options = Options(arguments, _VALUED.get(program, ""))
    if options.has("--help --version --dry-run") and "--" not in arguments[:1]:
        return
    operands = options.operands
    if program in ("rm", "unlink", "shred"):
        yield from _deleted(_paths(folder, operands))
    elif program in ("cp", "mv", "ln", "install", "rsync"):
        yield from _copied(program, options, folder)
    elif program in ("tee", "sponge"):
        for path in _paths(folder, operands):
            yield _written(path, stdin, appends=options.has("-a --append"))
    elif program == "touch":
        yield from (Edit(p, content="") for p in _paths(folder, operands) if not os.path.exists(p))
    elif program == "chmod":  # only taking away a script's right to run changes what happens
        keeps = any("+" in mode or mode[-3:-2] == "7" for mode in operands[:1])
        paths = [] if keeps else _paths(folder, operands)
        yield from (Edit(path) for path in paths if os.access(path, os.X_OK))
    elif program == "patch":
        given = options.values("-i --input") + operands[1:]
        yield from _patches(folder, operands[:1], given, stdin, options.has("-R --reverse"))
    elif program in IN_PLACE_EDITORS:
        yield from _edited_in_place(program, arguments, folder)
    elif program == "dd":
        yield from map(Edit, _paths(folder, [w[3:] for w in operands if w.startswith("of=")]))
    elif program == "truncate":
        yield from map(Edit, _paths(folder, operands))


def _edited_in_place(program: str, arguments: list[str], folder: str) -> Iterator[Edit]:
    is_sed = program.endswith("sed")
    given_by = "-e --expression -f --file" if is_sed else "-e -E"
    options = Options(arguments, given_by, "iI" if is_sed else "iIMm")
    if not options.has("-i -I --in-place" if is_sed else "-i"):
        return
    named = [word for word in options.operands if word]  # BSD sed takes `-i ''`
    script = "\n".join(options.values(given_by) or named[:1])
    by_line = not options.has("-f --file -n --quiet -z -0") and (is_sed or options.has("-p"))
    extended = not is_sed or options.has("-E -r --regexp-extended")
    for path in _paths(folder, named[not options.has(given_by) :]):
        yield InPlace(path, script if by_line else UNKNOWN, extended=extended)


def _copied(program: str, options: Options, folder: str) -> Iterator[Edit]:
    into = options.values("-t --target-directory") if program != "rsync" else []
    sources = options.operands if into else options.operands[:-1]
    targets = into or options.operands[-1:]
    if program == "mv":
        yield from _deleted(_paths(folder, sources))
    for target in _paths(folder, targets)[-1:]:
        is_folder = os.path.isdir(target) and not options.has("-T --no-target-directory")
        for word in sources:
            for source in _paths(folder, [word]) or [os.path.basename(word).replace(UNKNOWN, "_")]:
                only_contents = word.endswith("/.") or (program == "rsync" and word.endswith("/"))
                inside = is_folder and not only_contents
                to = os.path.join(target, os.path.basename(source)) if inside else target
                if os.path.isdir(source) and program != "ln":
                    yield from (Copy(to + p[len(source) :], p) for p in _files_below(source))
                else:
                    edit = Edit(to) if program == "ln" else Copy(to, source)
                    edit.content = files.read_if_small(source) or None
                    yield edit


def _deleted(paths: list[str]) -> Iterator[Edit]:
    count = 0
    for path in paths:
        yield Edit(path, deletes=True)
        if count < _MOST_DELETED and not os.path.islink(path):
            below = list(_files_below(path))
            count += len(below)
            yield from (Edit(inner, deletes=True) for inner in below)


def _files_below(folder: str) -> Iterator[str]:
    count = 0
    for parent, folders, names in os.walk(folder):
        if is_within(parent, *_KERNEL_FOLDERS) and not is_within(parent, "/dev/shm"):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if name not in ("node_modules", "objects"))
        for name in sorted(names):
            if (count := count + 1) > MOST_FILES:
                return
            yield os.path.join(parent, name)


def _by_git(call: git_commands.Call) -> Iterator[Edit]:
    options = call.options
    if call.verb in ("rm", "mv") and not options.has("--cached -n --dry-run"):
        yield from _by_program(call.verb, ["--", *options.operands], call.folder, UNKNOWN)
    elif call.verb == "apply" and not options.has("--check --stat --numstat --cached"):
        reverse = options.has("-R --reverse")
        yield from _patches(call.folder, [], options.operands, call.command.stdin, reverse)
    elif call.verb in ("checkout", "restore") and (named := call.restored()):
        source = options.values("-s --source") or options.operands[: -len(named)]
        source = source or (["HEAD"] if options.has("-S --staged") else [])
        diff = ("diff", "-z", "--name-only", "--no-renames", "--relative", *source, "--", *named)
        differing = call.ask(*diff)
        paths = _paths(call.folder, named)
        if differing is not None:  # a folder stands for the files in it that would change
            paths = [path for path in paths if not os.path.isdir(path)]
            paths += _paths(call.folder, differing.split("\0"))
        yield from (Checkout(path, "".join(source[-1:])) for path in dict.fromkeys(paths))


def _patches(
    folder: str, targets: list[str], patch_files: list[str], stdin: str, reverse: bool
) -> Iterator[Edit]:
    sources = _paths(folder, patch_files)
    text = "\n".join(map(files.read_if_small, sources)) or stdin
    names = [line[4:].split("\t")[0] for line in text.split("\n") if line[:4] in ("--- ", "+++ ")]
    names = [name[2:] if name[:2] in ("a/", "b/") else name for name in names]
    for path in dict.fromkeys(_paths(folder, targets or names)):
        yield Patch(path, sources, stdin, reverse=reverse)


def _paths(folder: str, words: list[str]) -> list[str]:
    """Where the words lead, globs expanded. A word with an unknown start leads nowhere plain."""
    found = []
    for word in words:
        path = os.path.join(folder, word)
        if not word or UNKNOWN in (word[0], path[0]):
            continue
        path = path.replace(UNKNOWN, "_")
        if globs.is_literal(word) or os.path.lexists(path):
            found.append(path.rstrip("/").removesuffix("/.") or "/")
        else:
            import glob
            import itertools

            if word.count("..") + word.count("**") > 3:  # each one multiplies the folders to list
                word = os.path.normpath(word)
                while "**/**" in word:
                    word = word.replace("**/**", "**")
            pattern = os.path.join(glob.escape(folder), word).replace(UNKNOWN, "_")
            matches = glob.iglob(pattern, recursive=True)
            unmatched = [] if "*" in word else [path]
            found += list(itertools.islice(matches, MOST_FILES)) or unmatched
    return found
