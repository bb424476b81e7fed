"""How often `recall` finds the session that holds an answer, on LoCoMo (snap-research/locomo).

    python -m benchmarks.locomo FOLDER tuning|held-out [--in-process] [--dated]

FOLDER holds the ten conversations as `26.json` and so on. One speaker's turns go to the prompt hook
and the other's to the stop hook, without names or picture captions. Each question outside category
5 that names its evidence goes to `handrail recall` as it is. A session is right if it holds any of
that evidence.

`--in-process` calls the functions behind the hooks and the command, which is quick enough for
tuning. `--dated` then gives each session its own date, which a real hook cannot be told.
"""

import argparse
import json
import os
import re
import tempfile
import time
from pathlib import Path
from unittest import mock

from handrail.core import clock, settings
from handrail.memory.chat import retention
from handrail.orient.recall import answer
from tests.support import Project, clean_environment

HALVES = {"tuning": (26, 41, 43, 47, 49), "held-out": (30, 42, 44, 48, 50)}


def _feed(project: Project, conversation: dict, options: argparse.Namespace) -> None:
    project.write({"handrail.toml": "[chat]\nmax_age_days = 3650\n"} if options.dated else {})
    chat = settings.current(project.repo).chat
    for session in (key for key in conversation if re.fullmatch(r"session_\d+", key)):
        held = time.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        then = int(time.mktime(held) * 1000)
        for at, turn in enumerate(conversation[session]):
            is_prompt = turn["speaker"] == conversation["speaker_a"]
            if not options.in_process:
                (project.prompt if is_prompt else project.stop)(turn["text"], session=session)
                continue
            now = then + at if options.dated else clock.now_ms()
            with mock.patch.object(clock, "now_ms", return_value=now):
                role = "user" if is_prompt else "agent"
                retention.add(project.ledger(session), chat, role, turn["text"])


def _ranks(project: Project, conversation: dict, options: argparse.Namespace) -> list[int | None]:
    """For each question, the place from 0 of the first right session."""
    ranks = []
    for asked in conversation["qa"]:
        right = {f"session_{n}" for n in re.findall(r"D(\d+):", " ".join(asked["evidence"]))}
        if asked["category"] == 5 or not right:
            continue
        if options.in_process:
            found = answer.recall(project.repo, project.ledger(), asked["question"], None, None)
        else:
            found = project.json("recall", asked["question"])
        listed = [item["id"] for item in found["items"]]
        ranks.append(next((at for at, id in enumerate(listed) if id in right), None))
    return ranks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("--in-process", action="store_true")
    parser.add_argument("--dated", action="store_true")
    options = parser.parse_args()
    if options.dated and not options.in_process:
        parser.error("--dated needs --in-process")
    ranks = []
    for number in HALVES[options.half]:
        conversation = json.loads((options.folder / f"{number}.json").read_text())
        with tempfile.TemporaryDirectory() as scratch:
            (home := Path(scratch, "home")).mkdir()
            with mock.patch.dict(os.environ, clean_environment(home), clear=True):
                project = Project.create(Path(scratch, "project"))
                _feed(project, conversation, options)
                found = _ranks(project, conversation, options)
        print(f"{number}: {_summary(found)}", flush=True)
        ranks += found
    print(f"All: {_summary(ranks)}")


def _summary(ranks: list[int | None]) -> str:
    first, five = (sum(rank in range(most) for rank in ranks) / len(ranks) for most in (1, 5))
    return f"{len(ranks)} questions, first {first:.1%}, among the first five {five:.1%}"


if __name__ == "__main__":
    main()
