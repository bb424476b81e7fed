"""What the guards add to a hook call.

Each figure is the median CPU time of the installed hook command, over that of `python -c pass`,
interleaved in one run, in a repository with a running goal that protects tests/.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import BASELINE, Call, Figure, interleaved

BIN = Path(sys.executable).parent
LINES = {
    "a command that needs no parse": ("pytest -q 2>&1 | tail -5", 1.5),
    "a git command that needs the parser": ("git add -A && git commit -m 'never git push'", 3.5),
    "a command that writes a file": ("sed -i s/a/b/ src/a.py", 3.5),
    "a refused command, with its record": ("git commit --no-verify", None),
}


def run():
    with tempfile.TemporaryDirectory() as folder:
        root, env = Path(folder, "shop"), {"HOME": folder}
        (root / "tests").mkdir(parents=True)
        (root / "tests/test_a.py").touch()
        (root / "handrail.toml").touch()
        goal = ["goal", "new", "fix", "--check", "false", "--protect", "tests/", "--start"]
        for argv in (["git", "init", "-q"], [BIN / "handrail", *goal]):
            subprocess.run(argv, cwd=root, env=os.environ | env, check=True, capture_output=True)

        def call(command):
            payload = {"session_id": "s", "cwd": str(root), "tool_name": "Bash"}
            stdin = json.dumps(payload | {"tool_input": {"command": command}})
            argv = [BIN / "handrail-hook", "pre-tool-use", "--harness", "claude"]
            return Call(argv, root, stdin, env)

        costs = interleaved({name: call(line) for name, (line, _) in LINES.items()})
    for name, (_, target) in LINES.items():
        yield Figure(name, costs[name].cpu / costs[BASELINE].cpu, "x", target)
