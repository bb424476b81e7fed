"""The shell lines that `make test` or `npm test` stands for, read from their files."""

from __future__ import annotations

import fnmatch
import glob
import json
import os
import re
import shlex
from collections.abc import Callable, Iterator
from functools import lru_cache

from handrail.core import files
from handrail.core.errors import HandrailError
from handrail.shell.options import Options
from handrail.shell.syntax import UNKNOWN
from handrail.shell.wrappers import Command, moved
from handrail.testing import makefiles

FILE_LIMIT = 256 * 1024
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
JUSTFILES = ("justfile", "Justfile", ".justfile")
MISE_FILES = (".config/mise.toml", "mise/config.toml", ".mise.toml", "mise.toml", "mise.local.toml")
_MISE_FOLDERS = ("mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks")
_NODE_FOLDER = "--prefix -C --dir --cwd"
_NODE_MEMBER = "-w --workspace -F --filter"
_NODE_CHORES = ("install", "i", "ci", "add", "remove", "pack", "link", "ls", "audit", "config")


class Task:
    def __init__(
        self,
        names: list[str],
        config: list[str],
        scripts: list[tuple[str, str]] | None = None,
        found: bool = True,
        has_arguments: bool = False,
        *,
        certain: bool = True,
    ) -> None:
        self.names = names
        """As they were asked for, such as `test`."""
        self.config = config
        """The files and `FILE#SECTION`s that define it, or would if they existed."""
        self.scripts = scripts or []
        """Each shell text, with the folder that it runs in."""
        self.found, self.has_arguments = found, has_arguments
        self.certain = certain
        """False when some of the scripts may belong to another environment or session."""


def expand(command: Command) -> Task | None:
    """None for a command that is no task runner's."""
    read = _READERS.get(command.program)
    return read(command) if read and UNKNOWN not in command.folder else None


def text_of(path: str) -> str:
    """Empty for a file that is missing, too large or not text."""
    try:
        return files.read_text(path, FILE_LIMIT) if os.path.isfile(path) else ""
    except (OSError, ValueError, HandrailError):
        return ""


def _at(path: str, *keys: str) -> object:
    """A value in a JSON or TOML file; None where the file has none, or cannot be parsed."""
    value = _parsed(text_of(path), is_toml=path.endswith(".toml"))
    for key in keys:
        value = _table(value).get(key)
    return value


@lru_cache(maxsize=32)
def _parsed(text: str, *, is_toml: bool) -> object:
    import tomllib

    try:
        return tomllib.loads(text) if is_toml else json.loads(text)
    except (ValueError, RecursionError):
        return None


def _table(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def _texts(value: object) -> list[str]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]


def _nearest(folder: str, names: tuple[str, ...]) -> str:
    """The first folder upwards, within the repository, that has one of these files."""
    here = folder
    while not any(os.path.exists(os.path.join(here, name)) for name in names):
        if os.path.exists(os.path.join(here, ".git")) or here == os.path.dirname(here):
            return folder
        here = os.path.dirname(here)
    return here


def _within(folder: str, names: tuple[str, ...] | list[str]) -> list[str]:
    return [os.path.join(folder, name) for name in names]


def _make(command: Command) -> Task:
    words = [word for word in command.words[1:] if not word.isdigit()]  # as in `-j 4`
    options = Options(words, "-C --directory -f --file -I -o -W", "jl")
    folder = moved(command.folder, os.path.join(".", *options.values("-C --directory")))
    config = _within(folder, options.values("-f --file") or MAKEFILES)

    def include(name: str) -> str:
        if "$" in name or UNKNOWN in name + folder:
            return ""
        config.extend(_within(folder, [name]))
        return "\n".join(map(text_of, sorted(glob.glob(os.path.join(glob.escape(folder), name)))))

    lines = makefiles.make(next(filter(None, map(text_of, config)), ""), options.operands, include)
    names = [word for word in options.operands if "=" not in word]
    if options.has("-n --dry-run --just-print --version"):
        return Task([], config)
    scripts = [(line, folder) for line in lines or []]
    return Task(names, config, scripts, lines is not None, names != options.operands)


def _just(command: Command) -> Task:
    options = Options(command.words[1:], "-f --justfile -d --working-directory", stop=True)
    config = _within(command.folder, options.values("-f --justfile"))
    config = config or _within(_nearest(command.folder, JUSTFILES), JUSTFILES)
    if options.has("-n --dry-run -l --list --version"):
        return Task([], config)
    folder, text = os.path.dirname(config[0]), next(filter(None, map(text_of, config)), "")
    imported = _within(folder, re.findall(r"(?m)^import\?? +['\"](.+)['\"]", text)[:20])
    lines = makefiles.just("\n".join([text, *map(text_of, imported)]), options.operands)
    scripts = [(line, folder) for line in lines or []]
    extra = len(options.operands) > 1
    return Task(options.operands[:1], config + imported, scripts, lines is not None, extra)


def _mise(command: Command) -> Task:
    words = [word for word in command.words[1:] if word != "--"]
    words = words[1:] if words[:1] in (["run"], ["r"]) else words
    if ":::" in words:
        at = words.index(":::")
        parts = (shlex.join(["mise", "run", *part]) for part in (words[:at], words[at + 1 :]))
        return Task([], [], [(part, command.folder) for part in parts])
    options = Options(words, "-C --cd -j --jobs -E --env -o --output", stop=True)
    name, *arguments = options.operands or ["default"]
    if name in ("install", "trust", "tasks", "ls") or options.has("-n --dry-run --version"):
        return Task([], [])
    start = moved(command.folder, os.path.join(".", *options.values("-C --cd")))
    folder = _nearest(start, (*MISE_FILES, *_MISE_FOLDERS))
    paths = _within(folder, MISE_FILES)
    task = Task([name], [f"{path}#{part}" for path in paths for part in ("tasks", "env")])
    task.has_arguments = bool(arguments)
    defined = {key: value for path in paths for key, value in _table(_at(path, "tasks")).items()}
    for key, value in defined.items():
        table = _table(value) or {"run": value}
        if fnmatch.fnmatchcase(key, name) or name in _texts(table.get("alias")):
            needs = _texts(table.get("depends")) + _texts(table.get("depends_post"))
            task.scripts += [(f"mise run {needed}", folder) for needed in needs]
            runs = _texts(table.get("run")) + [f"./{file}" for file in _texts(table.get("file"))]
            runs[-1:] = [f"{run.rstrip()} {shlex.join(arguments)}" for run in runs[-1:]]
            where = moved(folder, "".join(_texts(table.get("dir"))).replace("{{config_root}}", "."))
            task.scripts += [(re.sub(r"\{\{[^{}]*\}\}", UNKNOWN, run), where) for run in runs]
    for base in _within(folder, [f"{top}/{name.replace(':', '/')}" for top in _MISE_FOLDERS]):
        for path in filter(os.path.isfile, (base, f"{base}.sh", f"{base}/_default")):
            declared = "".join(re.findall(r"(?m)^# ?\[?MISE\]? depends=(.*)", text_of(path)))
            lines = [f"mise run {needed}" for needed in re.findall(r'"([^"]+)"', declared)]
            task.scripts += [(line, folder) for line in (*lines, shlex.join([path, *arguments]))]
    task.found = bool(task.scripts)
    return task


def _node(command: Command) -> Task | None:
    program, words = command.program, command.words[1:]
    if program == "yarn" and words[:1] == ["workspace"]:
        words = ["--workspace", *words[1:]]
    # npm reads its own flags in any place; the others hand on what follows the script's name.
    valued = f"{_NODE_FOLDER} {_NODE_MEMBER}"
    options = Options(words, valued, stop=program != "npm")
    operands = options.operands
    if program == "bun" and operands[:1] == ["test"]:
        return None
    if not operands or operands[0] in _NODE_CHORES or options.has("--help --version"):
        return Task([], [])
    if operands[0] in ("run", "run-script", "exec", "x", "dlx"):
        operands = Options(operands[1:], valued, stop=True).operands or [""]
    name, *arguments = (word for word in operands if word != "--")
    name = "test" if name in ("t", "tst") else name
    start = moved(command.folder, os.path.join(".", *options.values(_NODE_FOLDER)))
    root = _nearest(start, ("package.json",))
    task = Task([name], _within(root, (".npmrc", ".yarnrc", ".yarnrc.yml")))
    task.has_arguments = bool(arguments or options.values(_NODE_MEMBER))
    everywhere = {"-r", "--recursive", "--workspaces", "-ws"} & {*words}
    chosen = [value for flag, value in options.given if flag in _NODE_MEMBER.split() and value]
    for folder in _members(root, [] if everywhere else chosen) if everywhere or chosen else [root]:
        path = os.path.join(folder, "package.json")
        scripts = _table(_at(path, "scripts"))
        for key in (f"pre{name}", name, f"post{name}"):
            task.config.append(f"{path}#scripts" if "." in key else f"{path}#scripts.{key}")
            added = shlex.join(arguments if key == name else [])
            task.scripts += [(f"{text} {added}", folder) for text in _texts(scripts.get(key))]
    if (
        not task.scripts and program != "npm" and name.partition(":")[0] != "test"
    ):  # as in `pnpm vitest`
        return Task([], task.config, [(shlex.join([name, *arguments]), start)])
    task.found = bool(task.scripts)
    return task


def _members(root: str, chosen: list[str]) -> Iterator[str]:
    """A workspace's packages, or those of them that are chosen by name or by folder."""
    declared = _at(os.path.join(root, "package.json"), "workspaces")
    patterns = _texts(_table(declared).get("packages", declared))
    listed = text_of(os.path.join(root, "pnpm-workspace.yaml"))
    for pattern in patterns + re.findall(r"(?m)^ *- *['\"]?([\w./*-]+)", listed):
        for path in sorted(glob.glob(f"{glob.escape(root)}/{pattern}/package.json")):
            folder = os.path.normpath(os.path.dirname(path))
            names = [*_texts(_at(path, "name")), os.path.relpath(folder, root)]
            if not chosen or any(fnmatch.filter(names, one.removeprefix("./")) for one in chosen):
                yield folder


def _several_scripts(command: Command) -> Task:
    scripts = _table(_at(os.path.join(command.folder, "package.json"), "scripts"))
    names = [key for word in command.words[1:] for key in fnmatch.filter(scripts, word)]
    return Task([], [], [(shlex.join(["npm", "run", name]), command.folder) for name in names])


def _listed(
    program: str, verbs: tuple[str, ...], file: str, key: str, command: Command
) -> Task | None:
    """A task of deno or a script of composer."""
    words = [word for word in command.words[1:] if not word.startswith("-")]
    if words[:1] and words[0] in verbs:
        words = words[1:]
    elif program == "deno":
        return None
    name, path = "".join(words[:1]), os.path.join(command.folder, file)
    value = _at(path, key, name)
    lines = _texts(_table(value).get("command", value))
    scripts = [(re.sub("^@(?!php)", f"{program} ", x).lstrip("@"), command.folder) for x in lines]
    return Task([name], [f"{path}#{key}"], scripts, bool(scripts), len(words) > 1)


def _tox(command: Command) -> Task:
    import configparser

    options = Options(command.words[1:], "-e -c -m -f -x --conf --workdir")
    passed = [] if options.dashes is None else options.operands[options.dashes :]
    wanted = [name for value in options.values("-e") for name in value.split(",")]
    folder = _nearest(command.folder, ("tox.ini", "tox.toml", "pyproject.toml", "setup.cfg"))
    ini, toml, project = _within(folder, ("tox.ini", "tox.toml", "pyproject.toml"))
    native = _table(_at(toml) or _at(project, "tool", "tox"))
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text_of(ini) or "".join(_texts(native.get("legacy_tox_ini"))))
    except configparser.Error:
        parser.clear()
    listed = parser.get("tox", "env_list", fallback=parser.get("tox", "envlist", fallback=""))
    lines = []
    for name in wanted or re.findall(r"[\w.-]+", listed) or _texts(native.get("env_list")) or [""]:
        base = parser.get("testenv", "commands", fallback="")
        text = parser.get(f"testenv:{name}", "commands", fallback=base)
        lines += text.replace("\\\n", " ").splitlines()
        own = _table(_table(native.get("env")).get(name)).get("commands")
        rows = own or _table(native.get("env_run_base")).get("commands")
        lines += [shlex.join(_texts(row)) for row in rows] if isinstance(rows, list) else []
    scripts = [(_tox_line(line, passed), folder) for line in dict.fromkeys(lines) if line]
    config = [ini, toml, f"{project}#tool.tox"]
    return Task(wanted or ["test"], config, scripts, bool(scripts), bool(passed), certain=False)


def _tox_line(line: str, passed: list[str]) -> str:
    line = re.sub(r"^[\w,!{}.-]+: +|^[-!] *", "", line)
    line = re.sub(r"\{posargs:?([^{}]*)\}", lambda found: shlex.join(passed) or found[1], line)
    line = re.sub(r"\{tox_?(?:ini_?dir|root)\}", ".", re.sub(r"\{env_?python\}", "python", line))
    return re.sub(r"\{[^{}]*\}", UNKNOWN, line)


def _nox(command: Command) -> Task:
    import ast

    options = Options(command.words[1:], "-s -e --session --sessions -f --noxfile")
    wanted = options.values("-s -e --session --sessions")
    path = os.path.join(command.folder, *options.values("-f --noxfile")[-1:] or ["noxfile.py"])
    try:
        functions = [n for n in ast.parse(text_of(path)).body if isinstance(n, ast.FunctionDef)]
    except (SyntaxError, ValueError, RecursionError):
        functions = []
    chosen = [f for f in functions if f.name in {name.partition("-")[0] for name in wanted}]
    scripts = [
        (shlex.join(str(a.value) for a in call.args if isinstance(a, ast.Constant)), command.folder)
        for function in chosen or functions
        for call in ast.walk(function)
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "session.run"
    ]
    extra = options.dashes is not None
    return Task(wanted or ["test"], [path], scripts, bool(scripts), extra, certain=False)


_READERS: dict[str, Callable[[Command], Task | None]] = {
    **dict.fromkeys(("make", "gmake"), _make),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _node),
    **dict.fromkeys(("run-s", "run-p", "npm-run-all"), _several_scripts),
    "just": _just,
    "mise": _mise,
    "tox": _tox,
    "nox": _nox,
    "deno": lambda command: _listed("deno", ("task",), "deno.json", "tasks", command),
    "composer": lambda command: _listed(
        "composer", ("run", "run-script"), "composer.json", "scripts", command
    ),
}
