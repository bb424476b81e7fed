"""`./dev bench [NAME...]` runs each `bench_NAME.py` and prints its figures beside their targets.

A benchmark is a function `run(scratch: Path) -> list[Figure]`. It gets a throwaway home.
"""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import OUTSIDE
from tests.support import clean_environment


def main(names: list[str]) -> int:
    known = [
        path.stem[len("bench_") :] for path in sorted(Path(__file__).parent.glob("bench_*.py"))
    ]
    if unknown := set(names) - set(known):
        sys.exit(f"No benchmark named {', '.join(unknown)}. There are: {', '.join(known)}.")
    outside = {name: value for name, value in OUTSIDE.items() if name.startswith("BENCH_")}
    missed = False
    print("| Measure | Figure | Target |\n|---|---|---|")
    for name in names or known:
        with tempfile.TemporaryDirectory(prefix="handrail-bench-") as scratch:
            (home := Path(scratch, "home")).mkdir()
            os.environ.clear()
            os.environ.update(clean_environment(home) | outside)
            for figure in importlib.import_module(f"benchmarks.bench_{name}").run(Path(scratch)):
                bound = "at least" if figure.at_least else "at most"
                target = "" if figure.target is None else f"{bound} {figure.target:g}{figure.unit}"
                target += "" if figure.met else " (missed)"
                print(f"| {figure.name} | {figure.value:.3g}{figure.unit} | {target} |", flush=True)
                missed |= not figure.met
    return int(missed)


sys.exit(main(sys.argv[1:]))
