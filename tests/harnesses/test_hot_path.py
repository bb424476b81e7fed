"""An ordinary tool call may import only light modules. This guards its speed without a clock."""

import json
import sys

from handrail.harnesses import registry
from tests.harnesses.calls import tool_call
from tests.support import BIN

ALLOWED = {"__future__", "_json", "errno", "fcntl", "time", "zlib"}
OWN_MODULES = 40
ORDINARY = {"shell": "ls -la src && pytest -q tests", "edit": "src/price.py", "read": "README.md"}


def imported(project, *argv, stdin=""):
    lines = project.execute(sys.executable, "-X", "importtime", *argv, stdin=stdin).err.splitlines()
    assert all(line.startswith("import time:") for line in lines), lines
    return {line.rpartition("|")[2].strip() for line in lines}


def test_ordinary_tool_calls_keep_to_the_allow_list(project):
    project.commit({"src/price.py": "", "tests/test_price.py": ""})
    project.run("init", "--harness", "all", "--yes")
    project.run("goal", "new", "fix it", "--check", "false", "--protect", "tests/", "--start")
    project.start()
    project.prompt("Fix it.")
    project.before_write(ORDINARY["edit"])  # a file's first edit may bring its decisions
    interpreter = imported(project, "-c", "pass")
    faults = {}
    for harness in registry.IDS:
        for when in ("pre", "post"):
            for action, target in ORDINARY.items():
                call = (BIN / "handrail-hook", f"{when}-tool-use", "--harness", harness)
                stdin = json.dumps(tool_call(harness, project.root, action, target, when))
                if (harness, when, action) == ("windsurf", "pre", "shell"):
                    project.execute(*call, stdin=stdin)  # its first call starts the session
                modules = imported(project, *call, stdin=stdin) - interpreter
                own = {name for name in modules if name.startswith("handrail")}
                if modules - own - ALLOWED or len(own) > OWN_MODULES:
                    faults[harness, when, action] = (len(own), sorted(modules - own - ALLOWED))
    assert faults == {}
