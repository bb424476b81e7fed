import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from handrail.core import clock
from handrail.ledger import segments
from handrail.ledger.writer import Actor, Ledger
from handrail.setup.model import Healthy
from handrail.setup.parts import ledger as part
from tests.memory.decisions.journal import LONG_AGO, event, handrail, rests_on

EXPIRE = ("ledger", "compact", "--entry-ttl-days", "30", "--observation-ttl-days", "30")


def old(id, kind="decision", data=None):
    return event(id, kind, data, time=LONG_AGO)


def new(id, kind="decision", data=None, **more):
    return event(id, kind, data, time=clock.iso(), **more)


def anchored(*ids):
    return {"anchors": [{"type": "tool_use", "ref": id} for id in ids]}


def test_compaction_previews_then_gives_each_event_its_fate(journal):
    untouched = (
        json.dumps(new("kept", data=anchored("pin", "leak"), later="key")).encode() + b"\r\n"
    )
    journal.add(old("stale"), old("pin", "heartbeat"), old("loose", "heartbeat"), untouched)
    journal.add(old("odd", "musing"), old("leak", "tool_call", {"input": "hunter"}))
    journal.add(new("fallen", data=anchored("loose")), new("r", data={"invalidates": "fallen"}))
    journal.add(old("leak", "tool_call", {"input": "hunter"}), to="copy/again.jsonl")
    journal.add(old("t", "tombstone", {"target": "leak", "reason": "x", "purged": False}))
    journal.add(old("typo", "tombstone", {"target": "laek", "reason": "x", "purged": False}))
    before = journal.stored()

    assert journal.run("ledger", "compact").json["expired"] == []
    preview = journal.run(*EXPIRE).json
    assert journal.stored() == before
    assert preview == {
        "apply": False,
        "entryTtlDays": 30,
        "observationTtlDays": 30,
        "expired": ["loose", "stale"],
        "tombstoned": ["leak"],
        "pinned": ["pin"],
        "downgraded": ["fallen", "kept"],
        "unclassified": ["odd"],
        "tombstonesMarkedPurged": ["t"],
        "keptForOutcomes": [],
        "activityExpired": [],
        "skipped": [],
    }
    assert journal.run(*EXPIRE, "--apply").json == preview | {"apply": True}
    after = {stored["id"]: stored["data"].get("purged") for stored in journal.stored()}
    assert after == dict.fromkeys(["pin", "kept", "odd", "fallen", "r"]) | {
        "t": True,
        "typo": False,
    }
    assert untouched in journal.segment.read_bytes()


def test_a_purged_entry_leaves_no_byte_in_the_index_or_the_path_list(project, home):
    def run(*args):
        return handrail(*args, cwd=project.root)

    run("record", "--kind=decision", "--id=d1", "--chosen=zebrafish", "--subject=zebrafish.py")
    run("ledger", "tombstone", "d1", "--reason", "leak")
    run("ledger", "compact", "--apply")
    stored = [*home.rglob("*"), *project.root.glob(".git/handrail/**/*")]
    assert [path for path in stored if path.is_file() and b"zebrafish" in path.read_bytes()] == []
    assert (
        "already exists"
        in handrail("record", "--kind=decision", "--id=d1", cwd=project.root, code=2).err
    )


@pytest.mark.parametrize("seed", range(15))
def test_compaction_changes_no_surviving_outcome(journal, seed):
    def in_digest():
        return {line for line in journal.run("digest").out.split("\n") if "**outcome**" in line}

    dice, names = random.Random(seed), [f"d{n}" for n in range(24)]
    for id in names:
        data = rests_on(*dice.sample(names, dice.choice([0, 1, 1])))
        if dice.random() < 0.3:
            data[dice.choice(["invalidates", "supersedes"])] = dice.choice(names)
        journal.add(dice.choice([old, old, new])(id, data=data), to=f"{dice.randrange(3)}.jsonl")
    for id in dice.sample(names, 3):
        journal.add(old(f"t-{id}", "tombstone", {"target": id, "reason": "x"}))
    before, digested = journal.outcomes(), in_digest()

    assert journal.run(*EXPIRE, "--apply").json["expired"]

    assert journal.outcomes().items() <= before.items()
    assert in_digest() <= digested


def test_a_retraction_goes_only_with_its_target(journal):
    journal.add(new("d1"), old("r1", data={"invalidates": "d1"}))
    journal.add(old("d2"), old("r2", data={"invalidates": "d2"}))
    report = journal.run(*EXPIRE, "--apply").json
    assert (report["keptForOutcomes"], report["expired"]) == (["r1"], ["d2", "r2"])


def test_a_segment_that_keeps_growing_is_skipped(journal, monkeypatch):
    journal.add(new("leak"))
    journal.run("ledger", "tombstone", "leak", "--reason", "x")
    rewrite = segments.rewrite

    def while_another_tool_appends(path, change):
        return rewrite(path, lambda data: journal.add(new(clock.uuid7())) or change(data))

    monkeypatch.setattr(segments, "rewrite", while_another_tool_appends)
    report = journal.run("ledger", "compact", "--apply", code=1).json
    assert (report["skipped"], report["tombstonesMarkedPurged"]) == ([str(journal.segment)], [])
    assert len(journal.stored()) == 2 + 1 + 3


def test_activity_expires_by_file_after_ninety_days(journal):
    for session, days in (("old", 91), ("recent", 89)):
        (ledger := Ledger("shop", Actor(session))).log("tool_call", {})
        os.utime(ledger.activity_file(session), (time.time() - days * 86400,) * 2)
    journal.run("ledger", "compact")
    assert len(os.listdir(journal.folder / "activity")) == 2
    journal.run("ledger", "compact", "--apply")
    assert os.listdir(journal.folder / "activity") == ["recent.jsonl"]


def test_repair_sets_damage_aside_without_losing_a_byte(journal):
    glued = b'{"schemaVersion":1,"id":"to' + json.dumps(event("d2"), separators=(",", ":")).encode()
    damaged = [b"\xff\x00 not text\r\n", glued + b"\n", b'{"torn']
    journal.add(event("d1"), damaged[0], event("d3"), *damaged[1:])
    assert "refusing to compact" in journal.run(*EXPIRE, "--apply", code=1).err
    assert "Would set aside 3" in journal.run("ledger", "repair", "--dry-run").out

    (file,) = journal.run("ledger", "repair", "--json").json["files"]

    assert (file["lines"], Path(file["savedTo"]).read_bytes()) == ([2, 4, 5], b"".join(damaged))
    assert list(journal.shown()) == ["d1", "d2", "d3"]
    assert journal.run("ledger", "repair").out == "The ledger has no damage.\n"


def test_a_later_format_is_not_taken_for_damage(journal):
    journal.add(event("d1", schemaVersion=2))
    assert "Upgrade Handrail" in journal.run("ledger", "repair", code=1).err
    assert len(journal.stored()) == 1
    journal.run("ledger", "repair", "--newer")
    assert journal.stored() == []


def test_doctor_names_a_damaged_segment_and_its_repair(project, journal):
    project.write({"handrail.toml": 'workspace = "shop"\n'})
    journal.add(event("d1"))
    assert [type(found) for found in part.diagnose(project.repo)] == [Healthy]
    assert part.status(project.repo)[1] == ["Ledger: 1 entry"]
    journal.add(b"torn")
    (finding,) = (fault.problem for fault in part.diagnose(project.repo))
    assert (finding.file, finding.remedy) == (str(journal.segment), "Run `handrail ledger repair`.")


def test_claims_are_the_newest_of_each_running_session(journal):
    def claim(id, session, **data):
        return new(id, "path_claim", {"checkout": "/srv/shop"} | data, session=session)

    journal.add(old("first", "path_claim", {"checkout": "x", "ttlSeconds": "9999999999"}))
    journal.add(claim("second", "s1"), claim("odd", "s2", ttlSeconds="long"), claim("left", "s3"))
    journal.add(new("end", "session_end", session="s3"), claim("over", "s4") | {"time": LONG_AGO})
    found = journal.run("ledger", "claims").json
    assert found["advisory"] is True
    assert {c["id"]: "malformedTtl" in c for c in found["claims"]} == {"second": False, "odd": True}


def test_decay_tells_checked_from_unchecked(journal, project):
    journal.add(event("wrong"), event("r", data={"invalidates": "wrong"}), event("fine"))
    journal.run("ledger", "observe", "--kind=environment", "--id=same")
    journal.run("ledger", "observe", "--kind=environment", "--id=other", "--version=2.7")
    expected = {
        "--influence=journal:decisive:fine": "passing",
        "--influence=journal:decisive:wrong": "failing",
        "--influence=tool_result:decisive:absent": "failing",
        "--influence=codebase:decisive:README.md:Shop": "passing",
        "--influence=codebase:decisive:README.md:Till": "failing",
        "--influence=codebase:decisive:gone.py": "failing",
        "--influence=person:decisive:owner": "not-checkable",
        "--influence=ticket:decisive:B-1": "not-implemented",
        "--anchor=environment:same": "passing",
        "--anchor=environment:other": "drifted",
    }
    journal.record(*expected)
    report = journal.run("ledger", "decay", "--repo", project.root).json
    assert [finding["status"] for finding in report["findings"]] == list(expected.values())
    assert journal.run("ledger", "decay").json["notCheckable"] == 4


def test_a_floor_nudges_only_when_there_is_cause(journal):
    def floor(*args):
        return journal.run("ledger", "floor", "--kind", *args).out

    assert floor("compaction") == floor("consequence") == ""
    journal.add(event("o1", "tool_call", {"input": "kubectl apply -f x"}))
    journal.add(event("o2", "tool_call", {"input": "kubectl get pods"}))
    journal.add(event("c1", "constraint", {"statement": "no cards", "scope": "logs"}))
    assert "--kind assumption" in floor("compaction")
    assert ("runtime:o1" in floor("consequence"), "o2" in floor("consequence")) == (True, False)
    assert floor("compaction", "--since=2026-01-01T00:00:00Z") == ""
    assert "no cards" in floor("consequence", "--since=2026-02-01", "--subject=the Logs")
    assert len(journal.stored()) == 3


# One process forks the writers, since starting Python 32 times would be most of the test.
WRITERS = """
import os, sys
from handrail.ledger.writer import Actor, Ledger
Ledger("shop").append("heartbeat", {})
for writer in range(32):
    if child := os.fork():
        print(child)
        continue
    ledger = Ledger("shop", Actor(f"s{writer % 8}"))
    acknowledged = os.open(f"acks/{writer}", os.O_WRONLY | os.O_CREAT)
    os.close(1)
    for number in range(200):
        ledger.append("decision", {"chosen": "x"}, id=f"w{writer}-{number}")
        os.write(acknowledged, f"w{writer}-{number}\\n".encode())
        if number % 20 == 0:
            ledger.append("heartbeat", {})  # something for compaction to take out
        if writer % 4 == 0 and number == 150:
            os.read(0, 1)  # stays alive, so that the kill below cannot miss
    os._exit(0)
os.close(1)
for _ in range(32):
    os.wait()
"""


@pytest.mark.slow
def test_no_acknowledged_event_is_lost_to_kills_and_compaction(journal):
    def compact():
        journal.run("ledger", "repair")  # a kill may tear a line
        done = journal.run("ledger", "compact", "--observation-ttl-days=0", "--apply", code=None)
        return len(done.json["expired"]) if done.code == 0 else 0

    Path("acks").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-u", "-c", WRITERS], **pipes) as parent:
        doomed = [int(parent.stdout.readline()) for _ in range(32)][::4]
        removed = compact()
        for pid in doomed:
            os.kill(pid, signal.SIGKILL)
        while parent.poll() is None:
            removed += compact()

    acknowledged = {id for path in Path("acks").iterdir() for id in path.read_text().split()}
    assert 24 * 200 <= len(acknowledged) < 32 * 200
    assert removed > 0
    journal.run("ledger", "repair")
    stored = [event["id"] for event in journal.stored()]
    assert acknowledged <= set(stored)
    assert len(stored) == len(set(stored))
    assert acknowledged <= set(journal.shown())
