import json
import shutil

import pytest

from handrail.cli import decisions_text
from handrail.core import clock
from handrail.core.search import fts
from handrail.core.search.query import Query
from handrail.ledger import envelope
from handrail.ledger.records import Records
from handrail.ledger.writer import HOST_KINDS, Ledger
from handrail.memory.decisions import entries, listing
from tests.memory.decisions.journal import LONG_AGO, event, rests_on


@pytest.mark.parametrize(
    "change",
    [
        {"schemaVersion": 2},
        {"schemaVersion": "1"},
        {"id": " "},
        {"sequence": None},
        {"sequence": -1},
        {"time": "2026-01-01T00:00:00+00:00"},
        {"time": "2026-01-01T00:00:00.000000Z"},
        {"author": "robot"},
        {"provenance": "email"},
        {"subject": ""},
        {"data": []},
    ],
    ids=str,
)
def test_a_line_that_breaks_a_rule_is_malformed(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        envelope.parse(json.dumps(event("d1") | change).encode())


def test_what_is_not_stated_reads_as_private_and_unknown():
    read = envelope.parse(json.dumps(event("d1", disclosure="public")).encode())
    assert (read["disclosure"], set(read["capabilities"].values())) == ("private", {"unknown"})


def test_a_missing_workspace_is_empty_and_is_not_created(journal):
    empty = {"entries": [], "liveConstraints": [], "unreadable": [], "malformed": []}
    assert journal.run("show").out == json.dumps(empty, indent=2) + "\n"
    assert not journal.folder.exists()


def test_sources_are_never_interleaved_by_clock(journal):
    def at(id, second, source, **more):
        return event(id, time=f"2026-01-01T00:00:{second}Z", source=source, **more)

    journal.add(
        at("b1", "01.500", "b"),
        at("a4", "01.100", "a"),
        at("a3", "01", "a"),
        at("a2", "08", "a", sequence=2),
        at("a1", "09", "a", sequence=1),
    )
    assert list(journal.shown()) == ["a1", "a2", "a3", "a4", "b1"]


def test_invalidation_spreads_and_supersession_does_not(journal):
    journal.add(
        event("wrong", data={"outcome": "held"}),
        event("child", data=rests_on("wrong", "grandchild")),
        event("grandchild", data=rests_on("child")),
        event("retraction", data={"invalidates": "wrong"}),
        event("second", data={"invalidates": "retraction", "supersedes": "old"}),
        event("old"),
        event("on-old", data=rests_on("old") | {"outcome": "held"}),
    )
    fallen = dict.fromkeys(["wrong", "child", "grandchild", "retraction"], "invalidated")
    expected = fallen | {"second": "unknown", "old": "reverted", "on-old": "held"}
    assert journal.outcomes() == expected
    for id, outcome in expected.items():
        assert journal.run("show", "--id", id).json["entries"][0]["outcome"] == outcome


def test_show_has_the_documented_shape(journal):
    data = {"chosen": "Keep LOGS, not blogs", "invalidates": "x", "supersedes": "y"}
    journal.add(
        event("d1", data=data),
        event("c1", "constraint", {"statement": "s", "scope": "logs", "expiry": "some day"}),
        event("c2", "constraint", {"statement": "s", "scope": "log", "expiry": clock.iso()[:10]}),
        event("c3", "constraint", {"statement": "s", "scope": "logs", "expiry": "2020-01-01"}),
        event("c4", "constraint", {"scope": "logs"}),
    )
    assert journal.shown()["d1"] == {
        "id": "d1",
        "kind": "decision",
        "time": "2026-01-01T00:00:00.000Z",
        "author": "agent",
        "provenance": "cli",
        "subject": None,
        "data": data,
        "outcome": "unknown",
        "live": True,
        "anchors": None,
        "influences": None,
        "retracts": [{"type": "invalidates", "target": "x"}, {"type": "supersedes", "target": "y"}],
        "constraintsBearingOn": ["c1"],
    }
    live = journal.run("show").json["liveConstraints"]
    assert [(c["id"], c["enforcement"], c.get("malformedExpiry")) for c in live] == [
        ("c1", "advisory", True),
        ("c2", "advisory", None),
    ]
    assert [e["id"] for e in journal.run("show", "--live").json["entries"]] == ["c1", "c2", "d1"]


def test_data_of_any_shape_is_read_without_a_fault(journal):
    odd = {"question": 3, "rejected": {}, "anchors": [1, {"type": []}], "influences": "x"}
    journal.add(event("d1", data=odd | {"outcome": [], "chosen": "half \ud83d"}, subject="\ud83d"))
    assert list(journal.shown()) == ["d1"]
    assert "- **chosen** half\n" in journal.run("digest").out
    journal.run("ledger", "decay")
    journal.run("ledger", "compact")


def test_trace_matches_whole_keys_and_walks_through_the_invalidated(journal):
    anchored = {"anchors": [{"type": "file", "ref": "Key"}]}
    journal.add(
        event("key", subject="key"),
        event("m2", subject="KEY", data=anchored),
        event("m3", data=anchored | rests_on("base", "absent") | {"supersedes": "old"}),
        event("m4", data={"influences": [{"type": "ticket", "role": "decisive", "ref": "key"}]}),
        event("near", subject="keys"),
        event("v", "void", subject="key"),
        event("base", data={"invalidates": "root"} | rests_on("m3")),
        *(event("old"), event("root"), event("r", data={"invalidates": "base"})),
    )
    found = journal.run("trace", " kEy ").json
    assert [(m["id"], m["via"]) for m in found["matched"]] == [
        ("key", "id"),
        ("m2", "subject"),
        ("m3", "anchor"),
        ("m4", "influence"),
    ]
    assert [(step["id"], step["via"]) for step in found["chain"]] == [
        *((id, None) for id in ("key", "m2", "m3", "m4")),
        ("base", "influences"),
        ("old", "supersedes"),
        ("root", "invalidates"),
    ]
    missed = journal.run("trace", "ke")
    assert missed.json["matched"] == []
    assert missed.err == 'no entry is indexed under "ke" in this workspace\n'


def test_a_tombstoned_event_vanishes_but_still_counts_in_coverage(journal):
    journal.add(event("d1", session="s9"), event("d2", data=rests_on("d1")))
    journal.add(event("no-reason", "tombstone", {"target": "d2"}))
    assert journal.run("ledger", "tombstone", "d1", "--reason", "leak").out == "tombstoned d1\n"

    assert {"d1", "d2"} & set(journal.shown()) == {"d2"}
    assert journal.run("trace", "d1").json["chain"] == [{"id": "d2", "via": None}]
    assert "`d1`" not in journal.run("digest").out
    assert journal.run("coverage").json["sessions"] == 3


def test_coverage_counts_what_it_saw_and_leaves_the_rest_null(journal):
    beats = [event(f"o{n}", "heartbeat", session="s2", source="h", sequence=n) for n in (0, 1, 4)]
    journal.add(event("d1"), event("v1", "void"), *beats)
    assert journal.run("coverage").json == {
        "sessions": 2,
        "sessionsWithNoEntries": ["s2"],
        "sessionsWithNoEvents": None,
        "voids": 1,
        "sequenceGaps": ["h@e1: 1 to 4"],
        "downgradedAnchors": None,
        "unreadable": [],
        "malformed": [],
    }
    known = journal.run("coverage", "--known-session=s1", "--known-session=s3").json
    assert known["sessionsWithNoEvents"] == ["s3"]


def test_handrails_own_records_are_observations(journal):
    journal.add(*(event(kind, kind, time=LONG_AGO) for kind in HOST_KINDS))
    assert "kept but not displayed: 0\n" in journal.run("digest").out
    report = journal.run("ledger", "compact", "--observation-ttl-days", "1").json
    observations = sorted({*HOST_KINDS} - {"reaffirmation"})  # which lasts as long as its entry
    assert (report["expired"], report["unclassified"]) == (observations, [])
    assert journal.shown() == {}
    assert len(journal.run("show", "--kind", "check_run").json["entries"]) == 1


@pytest.mark.parametrize(
    "command", ["show", "trace d1", "coverage", "ledger claims", "ledger decay"]
)
def test_readers_give_what_they_can_of_a_damaged_journal(journal, command):
    journal.add(event("d1"), b"\n", b"torn\n" * 40)
    (link := journal.segment.with_name("lost.jsonl")).symlink_to("nowhere")
    done = journal.run(*command.split(), code=1)
    assert "a floor, not a total" in done.err
    assert done.json["unreadable"] == [str(link)]
    assert done.json["malformed"] == [f"{journal.segment}:{n} not JSON" for n in range(3, 35)]


def search(ledger, text, level="private"):
    return [entry for entry, _ in entries.matches(ledger, fts.Search(Query(text), 10), level)]


def test_deleting_the_index_changes_no_answer(journal):
    def answers():
        said = [journal.run(*words.split()).out for words in ("show", "coverage", "trace k")]
        ledger = Ledger("shop")
        found = search(ledger, "cents") + entries.key_decisions(ledger)
        return said, [entry.id for entry in found]

    for n in range(6):
        data = rests_on(f"d{n - 1}") | {"chosen": "cents"}
        journal.add(event(f"d{n % 5}", data=data, subject="k"), to=f"{9 - n}.jsonl")
        journal.add(event(f"o{n}", "heartbeat", sequence=n * 2))
        answers()
    journal.run("invalidate", "d3", "--reason", "no")
    journal.run("ledger", "tombstone", "d2", "--reason", "no")
    journal.run("ledger", "compact", "--apply")
    followed = answers()
    shutil.rmtree(journal.folder / "index")
    assert answers() == followed


def test_the_index_reads_only_what_was_appended(journal, monkeypatch):
    journal.add(event("d1"), event("d2"))
    journal.run("coverage")
    parsed, parse = [], envelope.parse
    monkeypatch.setattr(envelope, "parse", lambda line: parsed.append(line) or parse(line))
    journal.add(event("d3"))
    assert list(journal.shown()) == ["d1", "d2", "d3"]
    assert [json.loads(line)["id"] for line in parsed] == ["d3"]


def test_key_decisions_are_in_force_and_gravest_first(journal):
    def decided(id, reversibility=None, **more):
        return event(id, data={"chosen": id, "reversibility": reversibility} | more)

    journal.add(*(decided(f"x{n}", "one-way", **rests_on("base")) for n in range(60)))
    journal.add(event("r", data={"invalidates": "base"}), event("f", "finding", {"claim": "c"}))
    journal.add(decided("small", "trivial"), decided("unsaid"), decided("grave", "one-way"))
    journal.add(event("over", "constraint", {"statement": "s", "expiry": "2020-01-01"}))
    assert [e.id for e in entries.key_decisions(Ledger("shop"))] == ["grave", "unsaid", "small"]


def test_entries_and_search_keep_to_their_level(journal):
    journal.add(event("d1", data={"rejected": ["rounding floats"]}, disclosure="team"))
    journal.add(event("p1", data={"invalidates": "d1", "rationale": "float"}, disclosure="private"))
    ledger = Ledger("shop")
    for found in (
        entries.entries(ledger, "team"),
        entries.entries(ledger, "team", ids=["d1", "p1"]),
        entries.entries(ledger, "team", limit=1),
        search(ledger, 'float" OR', level="team"),
    ):
        assert [(e.id, e.outcome, e.live) for e in found] == [("d1", "invalidated", False)]


def test_a_trace_reads_as_text(journal):
    journal.add(event("d1", data={"question": "retries?", "chosen": "3\x1b\ntimes"}))
    journal.add(event("d2", data={"chosen": "once", "supersedes": "d1", "question": "now?"}))
    with Records(Ledger("shop")) as records:
        assert decisions_text.chain(listing.trace(records, "d2")).split("\n") == [
            "now? → once",
            "  decision d2 · matched by id",
            "    retries? → 3 times [superseded]",
            "      decision d1 · d2 supersedes it",
        ]
