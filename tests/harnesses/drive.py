"""Runs inside the rig: one headless task after another, printing what came of each."""

import json
import os
import sys
from pathlib import Path

from handrail.core.headless import Task
from handrail.harnesses import headless

session, results = None, []
for options in json.loads(sys.argv[2]):
    progress = []
    options["resume"] = session if options.get("resume") else None
    task = Task(cwd=os.getcwd(), on_progress=progress.append, **options)
    outcome = headless.agent(sys.argv[1]).run(task)
    session = outcome.session
    others = [path.read_bytes().decode() for path in Path("/proc").glob("[0-9]*/cmdline")]
    left = [line for line in others if line and "inside.py" not in line and __file__ not in line]
    usage = {"tokens": outcome.usage.tokens, "cost": outcome.usage.cost}
    results.append(vars(outcome) | {"usage": usage, "progress": progress, "left": left})
print(json.dumps(results))
