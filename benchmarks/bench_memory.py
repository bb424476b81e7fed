"""Warm `recall` and `resume` over 10,000 entries, as CPU time over `python -c pass`.

Measured twice: with the entries as work-journal files (100 items of 100 entries, one of them
selected) and as ledger decisions. Both projects also have 20 ADRs and 50 sessions with previews.
"""

import random
from pathlib import Path

from benchmarks.measure import BASELINE, Call, Figure, interleaved
from handrail.core import clock
from tests.support import BIN, Project

ENTRIES = 10_000
_WORDS = [f"{a}{b}" for a in ("inv", "tax", "cart", "user", "sync") for b in range(400)]
_ENTRY = """---
id: ent_{id}
workItemId: wi_{work}
entryType: implementation
entryNumber: {number}
title: {title}
summary: {summary}
createdBy: test@example.com
createdAt: "{time}"
updatedAt: "{time}"
source: manual
---

# Entry {number}: {title}

## Current State

{body}

## Next Steps

- {summary}
"""


def _words(choose: random.Random, count: int) -> str:
    return " ".join(choose.choices(_WORDS, k=count))


def _project(root: Path, choose: random.Random) -> Project:
    project = Project.create(root)
    for n in range(1, 21):
        text = f"# ADR-{n:03} — {_words(choose, 4)}\n\nStatus: accepted\n\n{_words(choose, 200)}\n"
        project.write({f"docs/decisions/ADR-{n:03}-x.md": text})
    for n in range(50):
        for role in ("user", "agent") * 5:
            project.ledger(f"s{n}").log("chat", {"role": role, "text": _words(choose, 30)})
    return project


def _journal(root: Path, choose: random.Random) -> Project:
    project = _project(root, choose)
    for item in range(100):
        folder, work = f".journal/work/2026-01-01-{item:02}-item-{item}", clock.uuid7()
        project.write({f"{folder}/work.md": f"---\nid: wi_{work}\ntitle: Item {item}\n---\n"})
        for n in range(1, ENTRIES // 100 + 1):
            texts = {"title": 4, "summary": 15, "body": 150}
            fields = {name: _words(choose, count) for name, count in texts.items()}
            text = _ENTRY.format(id=clock.uuid7(), work=work, number=n, time=clock.iso(), **fields)
            project.write({f"{folder}/journal/2026-01-01-{n:02}-step.md": text})
    project.commit()
    project.run("work", "switch", "item-99")
    return project


def _ledger(root: Path, choose: random.Random) -> Project:
    project = _project(root, choose)
    for n in range(ENTRIES):
        ledger = project.ledger(f"s{n % 50}")
        data = {"question": _words(choose, 8), "chosen": _words(choose, 30)}
        ledger.store(ledger.envelope("decision", data, disclosure="team"))
    project.commit()
    return project


def run(scratch: Path) -> list[Figure]:
    choose = random.Random(0)
    stores = {"journal entries": _journal, "ledger decisions": _ledger}
    calls = {}
    for name, build in stores.items():
        project = build(scratch / name, choose)
        assert project.json("recall", "tax7", "cart12")["items"]
        for words in (["recall", "tax7", "cart12"], ["resume"]):
            calls[f"`{words[0]}`, 10,000 {name}"] = Call([BIN / "handrail", *words], project.root)
    costs = interleaved(calls)
    figures = [Figure(name, costs[name].cpu / costs[BASELINE].cpu, "x", 12) for name in calls]
    peak = max(costs[name].megabytes for name in calls)
    return [*figures, Figure("`recall` and `resume`, peak memory", peak, " MB", 150)]
