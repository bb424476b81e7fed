"""What the frequent calls may import. This guards their speed without a clock."""

import ast
import json
import re
import sys
from pathlib import Path

import pytest

import handrail
from handrail.harnesses.catalogue import HOOKS
from tests.harnesses.calls import tool_call

ALLOWED = {"__future__", "_json", "errno", "fcntl", "gc", "time", "zlib"}
LIGHT_FOR_OTHER_REASONS = {
    "handrail.secrets.detector",  # redacting clean text must not load `re`, which `typing` does
    "handrail.secrets.redaction",
    "handrail.testing.probes.sitecustomize",  # it runs in the project's own interpreter
}
OWN_MODULES = 50
ORDINARY = {"shell": "ls -la src && pytest -q tests", "edit": "src/price.py", "read": "README.md"}
HOOK = "from handrail.fast_import import hook; sys.argv.insert(0, '-c'); hook()"
COMMAND = "from handrail.cli.entry import main; main()"
SPY = """import os, sys
before, end = set(sys.modules), os._exit
def report(status=0):
    print(*set(sys.modules) - before, file=sys.stderr, flush=True)
    end(status)
os._exit = sys.exit = report
"""
_ROOT = Path(handrail.__file__).parent
SOURCES = {
    ".".join(path.relative_to(_ROOT.parent).with_suffix("").parts): path.read_text()
    for path in sorted(_ROOT.rglob("*.py"))
    if path.name != "__init__.py"
}


def is_hot(module):
    docstring = ast.get_docstring(ast.parse(SOURCES[module])) or ""
    return docstring.split()[-2:] == ["Hot", "path."]


def loaded(project, program, *arguments, stdin=""):
    """The modules that a call adds to the interpreter's own."""
    done = project.execute(sys.executable, "-P", "-c", SPY + program, *arguments, stdin=stdin)
    (names,) = done.err.splitlines()
    return set(names.split())


@pytest.fixture
def working(project):
    """A project with every harness's hooks, in the middle of a goal."""
    project.commit({"src/price.py": "", "tests/test_price.py": ""})
    project.run("init", "--harness", "all", "--yes")
    project.run("goal", "new", "fix it", "--check", "false", "--protect", "tests/", "--start")
    project.start()
    project.prompt("Fix it.")
    project.before_write(ORDINARY["edit"])  # a file's first edit may bring its decisions
    return project


def tool_calls(project):
    """Each harness's ordinary calls, with the modules that they load."""
    for harness in HOOKS:
        for when in ("pre", "post"):
            for action, target in ORDINARY.items():
                call = (HOOK, f"{when}-tool-use", "--harness", harness)
                stdin = json.dumps(tool_call(harness, project.root, action, target, when))
                if (harness, when, action) == ("windsurf", "pre", "shell"):
                    loaded(project, *call, stdin=stdin)  # its first call starts the session
                yield (harness, when, action), loaded(project, *call, stdin=stdin)


def test_frequent_calls_load_only_light_modules_that_say_so(working):
    too_heavy, everything = {}, set()
    for call, modules in tool_calls(working):
        own = {name for name in modules if name.startswith("handrail")}
        if modules - own - ALLOWED or len(own) > OWN_MODULES:
            too_heavy[call] = (len(own), sorted(modules - own - ALLOWED))
        everything |= own
    assert too_heavy == {}

    parsed = json.dumps(tool_call("claude", working.root, "shell", "git add -u && git rm x"))
    everything |= loaded(working, HOOK, "pre-tool-use", "--harness", "claude", stdin=parsed)
    working.run("hooks", "install", "--yes")
    working.write({"message": "Round prices\n"})
    for line in ("status --line", "git-hook pre-commit", "git-hook commit-msg message"):
        everything |= loaded(working, COMMAND, *line.split())
    assert {
        "handrail.hook.pipeline",
        "handrail.cli.status_line",
        "handrail.cli.git_hook",
    } < everything
    unmarked = sorted(name for name in everything & SOURCES.keys() if not is_hot(name))
    assert not unmarked, f"Spare these, or end their docstrings with `Hot path.`: {unmarked}"


def test_the_hot_paths_idioms_stay_on_it():
    idiom = re.compile(r"^TYPE_CHECKING = False|^ *from handrail\S* import .*\bfastjson\b", re.M)
    cold = [name for name, text in SOURCES.items() if idiom.search(text) and not is_hot(name)]
    cold = sorted(set(cold) - LIGHT_FOR_OTHER_REASONS)
    assert not cold, f"Use `typing.TYPE_CHECKING` and `json` in these: {cold}"
