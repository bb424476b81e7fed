"""What a tool call pays for the hook, against `python -c pass`.

A wheel is built and installed twice, by uv and by pip, each in a fresh environment. In a
repository with a goal running, Claude Code's entry is run as it stands in the settings, through
`sh -c`. Calls are interleaved with that environment's own `python -c pass`, and a figure is the
ratio of median CPU times, so it includes the shell. The edit is of a file edited before.
Installing needs a package index.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.measure import OUTSIDE, Call, Figure, interleaved
from tests.harnesses.calls import installed_line, tool_call
from tests.support import Project

SOURCE = Path(__file__).parents[1]
CASES = {
    "before a shell command": ("pre", "shell", "pytest -q tests", 1.3),
    "after a shell command": ("post", "shell", "ls -la", 1.3),
    "before an edit": ("pre", "edit", "src/price.py", 1.3),
    "after an edit": ("post", "edit", "src/price.py", 1.3),
    "before a read": ("pre", "read", "src/price.py", 1.3),
    "before a git command that needs the parser": ("pre", "shell", "git add -u && git rm x", 3.5),
}


def _install(scratch: Path) -> dict[str, Path]:
    uv = shutil.which("uv", path=f"{OUTSIDE.get('PATH', '')}:{SOURCE}/.dev/bin")

    def do(*argv: object) -> None:
        subprocess.run(list(map(str, argv)), env=OUTSIDE, check=True, stdout=subprocess.DEVNULL)

    do(uv, "build", "-q", "--wheel", "-o", scratch, SOURCE)
    (wheel,) = scratch.glob("*.whl")
    for installer in ("uv", "pip"):
        do(sys.executable, "-m", "venv", "--without-pip", scratch / installer)
    do(uv, "pip", "install", "-q", "--python", scratch / "uv", wheel)
    # From outside, as pipx does it: the setuptools in a seeded environment slows the baseline.
    do(sys.executable, "-m", "venv", scratch / "tools")
    do(scratch / "tools/bin/pip", "--python", scratch / "pip", "install", "-qq", wheel)
    return {installer: scratch / installer / "bin" for installer in ("uv", "pip")}


def run(scratch: Path) -> list[Figure]:
    figures = []
    for installer, programs in _install(scratch).items():
        env = {"PATH": f"{programs}:{os.environ['PATH']}"}
        project = Project.create(scratch / f"shop-{installer}")
        project.commit({"src/price.py": "", "tests/test_price.py": ""})
        project.run("init", "--harness", "claude", "--yes")
        project.run("goal", "new", "fix it", "--check", "false", "--protect", "tests/", "--start")
        project.start()
        project.prompt("Fix it.")
        calls = {"python": Call([programs / "python", "-c", "pass"])}
        for name, (when, action, target, _) in CASES.items():
            payload = tool_call("claude", project.root, action, target)
            if when == "post":
                payload["tool_response"] = {"stdout": "total 0", "stderr": ""}
            line = installed_line(project, "claude", f"{when}-tool-use")
            calls[name] = Call(["sh", "-c", line], project.root, json.dumps(payload), env)
            # The entry hides a broken hook, which would be quick.
            done = project.execute(*calls[name].argv, stdin=calls[name].stdin, env=env)
            assert done.err == "", done.err
        costs = interleaved(calls, rounds=40)
        for name, (*_, target) in CASES.items():
            ratio = costs[name].cpu / costs["python"].cpu
            figures.append(Figure(f"Hook {name} ({installer})", ratio, "x", target))
        peak = max(costs[name].megabytes for name in CASES)
        figures.append(Figure(f"Hook's peak memory ({installer})", peak, " MB", 30))
    return figures
