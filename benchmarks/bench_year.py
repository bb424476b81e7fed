"""What a year of use leaves on disk, and whether a hook waits when the indexes are gone.

One session is played through the real hooks: five turns, each with a dozen tool calls, 30 new lines
in each of two files and two test runs; two failures that are fixed; a decision; and a commit.
Every file that it left under its own name is copied for 2,499 earlier sessions, with other ids,
hashes, paths and times, as if nothing had ever been pruned. Housekeeping and one more session
follow. Sizes are the files' lengths, before and after those. The code
index is not counted, since it grows with the project and not with use. Ratios are of CPU time.
"""

import hashlib
import json
import os
import re
import shutil
import sys
import uuid
from collections import Counter
from pathlib import Path

from benchmarks.measure import BASELINE, Call, Figure, interleaved, once
from handrail.core import clock, files
from handrail.ledger.records import Records
from handrail.setup import housekeeping
from tests.support import BIN, Project

SESSIONS, FILES = 2_500, 500
_YEAR_MS = 365 * 86_400_000
_PLAYED = "5e551011-aaaa-4bbb-8ccc-dddddddddddd"
_VARYING = re.compile(
    r"(?P<id>[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})|(?P<hash>\b[0-9a-f]{8,64}\b)"
    r"|(?P<time>\d{4}-\d\d-\d\dT[\d:.]+Z)|part(?P<file>\d+)"
)
_QUESTIONS = (["why", "src/part1.py:3"], ["trace", "src/part7.py"], ["show"], ["coverage"])


def _play(project: Project, session: str, turns: int) -> None:
    options = {"session": session}
    project.start(**options)
    for turn in range(turns):
        project.prompt(f"Round the totals in part{turn} to whole cents, and test it.", **options)
        for _ in range(8):
            project.before_shell(f"grep -n total src/part{turn}.py", **options)
        for name in (f"src/part{turn}.py", f"tests/test_part{turn}.py"):
            text = "".join(f"total_{n} = rounded('{session}', '{name}', {n})\n" for n in range(30))
            project.before_write(name, text, **options)
            project.write({name: text})
            fails = name.startswith("src") and turn % 2 == 1
            output = "FAILED tests/test_a.py::test_a - assert 1 == 2\n1 failed, " * fails
            project.before_shell("pytest -q", **options)
            project.after_shell("pytest -q", int(fails), f"{output}40 passed in 1.20s", **options)
        project.stop("The totals are now rounded to whole cents, and the tests pass.", **options)
    decision = ["--question=How are totals kept?", "--chosen=In cents", "--rejected=Floats"]
    about = ["--subject=src/part1.py", f"--session={session}", "--rationale=Floats lose a cent."]
    project.run("record", "--kind=decision", *decision, *about)
    project.git("add", "-A")
    project.git("commit", "-qm", "Round the totals", env={"CLAUDE_CODE_SESSION_ID": session})
    project.hook("session-end", reason="exit", **options)


def _varied(text: str, number: int, earlier_ms: int) -> str:
    def other(found: re.Match[str]) -> str:
        if found["time"]:
            return clock.iso(clock.parse_iso(found[0]) - earlier_ms)
        if found["file"]:
            return f"part{(int(found['file']) + 5 * number) % FILES}"
        digits = hashlib.sha256(f"{number} {found[0]}".encode()).hexdigest()
        return str(uuid.UUID(digits[:32])) if found["id"] else digits[: len(found[0])]

    return _VARYING.sub(other, text)


def _homes(project: Project) -> list[Path]:
    return [Path(project.ledger().folder), *project.root.glob(".git/handrail*")]


def a_year(root: Path) -> Project:
    project = Project.create(root)
    sources = {f"src/part{n}.py": f"PART = {n}\n" for n in range(FILES)}
    project.commit(sources | {"tests/test_a.py": "", "handrail.toml": 'workspace = "shop"\n'})
    project.run("init", "--harness", "claude", "--yes")
    project.commit()
    _play(project, _PLAYED, turns=5)
    left = {
        str(path): path.read_text()
        for home in _homes(project)
        for path in home.rglob("*")
        if _PLAYED in str(path) and path.is_file()
    }
    for number in range(1, SESSIONS):
        earlier = number * _YEAR_MS // SESSIONS
        then, session = (clock.now_ms() - earlier) / 1000, _varied(_PLAYED, number, 0)
        for name, text in left.items():
            copy = Path(name.replace(_PLAYED, session))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(_varied(text, number, earlier))
            for path in (copy, copy.parent):
                os.utime(path, (then, then))
    return project


def sizes(project: Project) -> Counter[str]:
    """Bytes by store."""
    names = {"segments": "ledger", "activity": "activity", "index": "indexes"}
    found: Counter[str] = Counter()
    for home in _homes(project):
        for path in filter(Path.is_file, home.rglob("*")):
            store = next((names[part] for part in path.parts if part in names), "other state")
            if not path.name.startswith(("code.", "history.")):
                found[store] += path.stat().st_size
    return found


def _start(project: Project) -> Call:
    payload = json.dumps({"session_id": "new", "cwd": str(project.root), "source": "startup"})
    hook = [BIN / "handrail-hook", "session-start", "--harness", "claude"]
    return Call(hook, project.root, payload)


def run(scratch: Path) -> list[Figure]:
    project = a_year(scratch / "shop")
    before = sizes(project)
    del before["indexes"]  # they hold one session so far
    build = once(Call([BIN / "handrail", "coverage"], project.root))
    project.run("recall", "totals")
    answers = [project.json(*words) for words in _QUESTIONS]
    sweep = once(Call([sys.executable, "-m", housekeeping.__name__, project.root]))
    later = [project.json(*words) for words in _QUESTIONS]
    changed = [old != new for old, new in zip(answers, later, strict=True)]
    _play(project, "next", turns=1)
    after, ready = sizes(project), interleaved({"start": _start(project)}, rounds=3)
    shutil.rmtree(project.repo.clone_state("index"))
    unindexed = once(_start(project))
    with files.Lock(Records(project.ledger()).path + ".builder"):
        pass  # the build that it started has ended

    most = {"activity": 25, "other state": 2, "indexes": 40}
    return [
        *(
            Figure(f"A year's {store}, unpruned", size / 1e6, " MB")
            for store, size in before.items()
        ),
        *(
            Figure(f"A year's {store}", after[store] / 1e6, " MB", most.get(store))
            for store in after
        ),
        Figure("Answers that housekeeping changed", sum(changed), "", 0),
        Figure("Building the ledger's index", build.cpu, " s"),
        Figure("The first housekeeping", sweep.cpu, " s"),
        Figure("Session start", ready["start"].cpu / ready[BASELINE].cpu, "x"),
        Figure("Session start with no index", unindexed.cpu / ready[BASELINE].cpu, "x", 30),
    ]
