"""Handrail beside tools that do one of its jobs, in one run.

Each tool gets its own copy of a repository of 1,000 Python files, set up with its defaults. Every
guard must stop `git reset --hard` before it is timed. A figure is a median CPU time over that of
`python -c pass`. Installing the peers needs a package index and npm.
"""

import json
import os
import shutil
import subprocess
import sys

from benchmarks.measure import BASELINE, OUTSIDE, Call, Figure, interleaved
from tests.support import BIN, Project

SIMT, PRE_COMMIT, SAFETY_NET = "simt-dev==0.6.2", "pre-commit==4.7.0", "cc-safety-net@2.4.5"
TASK = "totals are rounded down in invoice 12"
NO_WORK = """repos:
- repo: local
  hooks: [{id: none, name: none, language: system, entry: "true", always_run: true}]
"""


def _install(scratch):
    for argv in (
        [sys.executable, "-m", "venv", scratch / "peers"],
        [scratch / "peers/bin/pip", "install", "-qq", SIMT, PRE_COMMIT],
        ["npm", "install", "--silent", "--ignore-scripts", "--prefix", scratch / "npm", SAFETY_NET],
    ):
        subprocess.run(list(map(str, argv)), env=OUTSIDE, check=True, stdout=subprocess.DEVNULL)
    node = shutil.which("node", path=OUTSIDE["PATH"])
    return scratch / "peers/bin", [node, scratch / "npm/node_modules/.bin/cc-safety-net"]


def _shop(folder, *set_up):
    project = Project.create(folder)
    body = "def invoice_{0}_total(lines):\n    return sum(line.cents for line in lines)\n\n\n"
    project.commit({f"src/p{n // 50}/invoice_{n}.py": body.format(n) * 20 for n in range(1000)})
    project.write({"pyproject.toml": '[project]\nname = "shop"\n'})
    for argv in set_up:
        project.execute(*argv)
    return project


def _tool_call(project, argv, command):
    payload = {"session_id": "s", "cwd": str(project.root), "hook_event_name": "PreToolUse"}
    payload |= {"tool_name": "Bash", "tool_input": {"command": command}}
    return Call(argv, project.root, json.dumps(payload))


def run(scratch):
    peers, safety_net = _install(scratch)
    os.environ["PATH"] += f":{peers}"
    ours = _shop(scratch / "ours", ["handrail", "init", "--harness", "claude", "--yes"])
    simt = _shop(scratch / "simt", ["simt", "init", "--yes"])
    other = _shop(scratch / "other", [peers / "pre-commit", "install"])
    other.write({".pre-commit-config.yaml": NO_WORK})
    other.git("add", "-A")
    event = ["pre-tool-use", "--harness", "claude"]
    guards = {
        "Handrail": (ours, [BIN / "handrail-hook", *event]),
        "simt-dev": (simt, [peers / "simt", "agent-hook", *event]),
        "cc-safety-net": (other, [*safety_net, "hook", "--claude-code"]),
    }
    calls = {}
    for name, (project, argv) in guards.items():
        reset = _tool_call(project, argv, "git reset --hard")
        done = project.execute(*argv, stdin=reset.stdin, code=None)
        assert done.code == 2 or "permissionDecision" in done.out, f"{name} is not guarding"
        calls[f"An ordinary tool call: {name}"] = _tool_call(project, argv, "pytest -q")
    for command in (["brief", TASK], ["check"]):
        calls[f"`{command[0]}`: Handrail"] = Call([BIN / "handrail", *command], ours.root)
        calls[f"`{command[0]}`: simt-dev"] = Call([peers / "simt", *command], simt.root)
    for name, project in (("Handrail", ours), ("pre-commit", other)):
        calls[f"An idle pre-commit hook: {name}"] = Call([".git/hooks/pre-commit"], project.root)
    costs = interleaved(calls, rounds=9)
    return [Figure(name, costs[name].cpu / costs[BASELINE].cpu, "x") for name in calls]
