"""What the guards add to a hook call.

Each figure is the median CPU time of the installed hook command, over that of `python -c pass`,
interleaved in one run, in a repository with a running goal that protects tests/.
"""

import json

from benchmarks.measure import BASELINE, Call, Figure, interleaved
from tests.support import BIN, Project

LINES = {
    "a command that needs no parse": ("pytest -q 2>&1 | tail -5", 1.5),
    "a git command that needs the parser": ("git add -A && git commit -m 'never git push'", 3.5),
    "a command that writes a file": ("sed -i s/a/b/ src/a.py", 3.5),
    "a refused command, with its record": ("git commit --no-verify", None),
}


def run(scratch):
    project = Project.create(scratch / "shop")
    project.commit({"handrail.toml": "", "tests/test_a.py": ""})
    project.run("goal", "new", "fix", "--check", "false", "--protect", "tests/", "--start")

    def call(command):
        payload = {"session_id": "s", "cwd": str(project.root), "tool_name": "Bash"}
        stdin = json.dumps(payload | {"tool_input": {"command": command}})
        argv = [BIN / "handrail-hook", "pre-tool-use", "--harness", "claude"]
        return Call(argv, project.root, stdin)

    costs = interleaved({name: call(line) for name, (line, _) in LINES.items()})
    for name, (_, target) in LINES.items():
        yield Figure(f"Guards: {name}", costs[name].cpu / costs[BASELINE].cpu, "x", target)
