"""Stands in for a harness's program: each start plays the next turn of `<name>.json` beside it."""

import json
import subprocess
import sys
from pathlib import Path

program = Path(sys.argv[1])
arguments, log = sys.argv[2:], program.with_suffix(".log")
turns = json.loads(program.with_suffix(".json").read_text())
number = len(log.read_text().splitlines()) if log.exists() else 0
turn = turns[min(number, len(turns) - 1)]
flag = next((word for word in ("--resume", "--session") if word in arguments), None)
resumed = flag and arguments[arguments.index(flag) + 1]
with log.open("a") as stream:
    call = {"prompt": sys.stdin.read(), "resumed": resumed, "arguments": arguments}
    print(json.dumps(call), file=stream)


def emit(**line):
    print(json.dumps({"session_id": resumed or f"{program.name}-{number}"} | line), flush=True)


emit(type="init")
subprocess.run(turn.get("shell", "true"), shell=True, stdout=sys.stderr, check=False)
if error := turn.get("error"):
    emit(type="result", is_error=True, result=error, error={"message": error})
    sys.exit(1)
said = turn.get("say", "Done.")
if program.name == "gemini":
    emit(type="message", role="assistant", content=said)
    emit(type="result", status="success", stats={"total_tokens": 100})
else:
    used = {"model": {"inputTokens": 100, "costUSD": 0.25}}
    emit(type="result", result=said, model_usage_since_last_result=used)
