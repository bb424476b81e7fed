import errno
import json
import shlex

import pytest

from handrail.ledger.writer import Ledger, TooLarge
from handrail.memory.decisions import kinds
from handrail.memory.decisions.entries import ENTRY_FIELDS
from tests.memory.decisions.journal import event, handrail

TOKEN = "ghp_" + "r8Kq2LmZ7xW4vB9nT3cY6hJ1sD5fG0aPuEio"


def test_a_decision_is_stored_in_the_documented_envelope(journal):
    done = journal.record(
        *shlex.split(
            "--id d1 --question=old --question 'how?' --rejected a --rejected ' ' --rejected b"
            " --chosen '' --blast-radius all --subject totals --anchor url:https://x.test/a:b"
            " --influence model_knowledge:decisive --influence ticket:considered:B:1"
        ),
        env={"AGENT_JOURNAL_SESSION": "s7", "AGENT_JOURNAL_AGENT": "second"},
    )

    assert (done.out, done.err) == ("recorded d1\n", "")
    (stored,) = journal.stored()
    assert " ".join(stored) == (
        "schemaVersion id source sourceEpoch time workspace session agent author provenance"
        " harness context capabilities kind subject data disclosure"
    )
    assert (stored["session"], stored["agent"], stored["disclosure"]) == ("s7", "second", "team")
    assert [name for name, known in stored["capabilities"].items() if known == "known"] == ["url"]
    assert stored["data"] == {
        "question": "how?",
        "rejected": ["a", "b"],
        "blastRadius": "all",
        "anchors": [{"type": "url", "ref": "https://x.test/a:b"}],
        "influences": [
            {"type": "model_knowledge", "role": "decisive"},
            {"type": "ticket", "role": "considered", "ref": "B:1"},
        ],
    }


@pytest.mark.parametrize("kind", ENTRY_FIELDS)
def test_every_field_of_every_kind_is_a_flag(journal, kind):
    values = {name: kinds.CHOICES.get((kind, name), "x")[0] for name in ENTRY_FIELDS[kind]}
    journal.record(*(f"--{name}={value}" for name, value in values.items()), kind=kind)
    expected = {name: [v] if name in kinds.REPEATABLE else v for name, v in values.items()}
    assert journal.stored()[0]["data"] == expected


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("record --kind decision --disclosure public", "'private', 'team', 'published'"),
        ("record --kind decision --author robot", "'agent', 'human'"),
        ("record --kind decision --id d1", "already exists"),
        ("record --kind decision --claim x", "--claim: not a field"),
        ("record --kind decision --reversibility easy", "trivial, moderate, hard, one-way"),
        ("record --kind finding --scope world", "machine, workspace, general"),
        ("record --kind constraint --statement ' '", "--statement is required"),
        ("record --kind decision --anchor file", "no ref"),
        ("record --kind decision --anchor folder:x", "commit, file"),
        ("record --kind decision --influence url:decisive", "no ref"),
        ("record --kind decision --influence url:vital:x", "decisive, supporting"),
        ("record --kind decision --id d2 --supersedes d2", "cannot retract itself"),
        ("record --kind musing --question x", "--question would be lost"),
        ("record --kind check_run", "not a kind of entry"),
        ("record --kind decision --chosen=", "--chosen needs a value"),
        ("record --kind decision --chosen --subject=x", "--chosen needs a value"),
        ("record --kind decision --chosen caf\udce9", "not UTF-8"),
        (f"record --kind decision --id {TOKEN}", "a secret"),
        ("invalidate d1 --reason ' '", "--reason is required"),
        ("invalidate d1 --reason x --disclosure public", "'private', 'team', 'published'"),
        ("ledger tombstone d1 --reason x --disclosure team", "No such option"),
        ("ledger observe --kind void", "never by a caller"),
        ("ledger observe --kind decision", "handrail record"),
        ("ledger observe --kind musing", "not a kind of observation"),
        ("ledger observe --kind heartbeat --tool x", "not a field"),
        ("ledger observe --kind heartbeat --seq -1", "--seq"),
        ("ledger compact --apply=yes", "does not take a value"),
    ],
)
def test_a_refused_write_says_why_and_writes_nothing(journal, command, says):
    journal.add(event("d1"))
    done = journal.run(*shlex.split(command), code=2)
    assert (says in done.err, done.out) == (True, "")
    assert journal.stored() == [event("d1")]


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        ("--kind musing", "WARNING: kind 'musing'"),
        ("--kind decision --supersedes d9", "WARNING: no entry with id d9"),
        ("--kind finding --influence journal:decisive:d9", "WARNING: no entry with id d9"),
        ("--kind constraint --statement x --expiry soon", "never ends"),
        ("--kind decision --invalidates p1", "p1 is private"),
    ],
)
def test_a_doubtful_write_is_kept_with_a_warning(journal, flags, says):
    journal.add(event("p1", disclosure="private"))
    assert says in journal.run("record", *flags.split()).err
    assert len(journal.stored()) == 2


def test_a_retraction_is_a_persons_decision_outside_any_session(journal):
    assert journal.run("invalidate", "d1", "--reason", "wrong").out == (
        "retraction recorded for d1; no matching entry in this workspace\n"
    )
    (path,) = journal.folder.glob("segments/*/-/-.e1.0.jsonl")
    stored = json.loads(path.read_text())
    assert [stored[key] for key in ("kind", "author", "disclosure")] == [
        "decision",
        "human",
        "team",
    ]
    assert stored["data"] == {"invalidates": "d1", "rationale": "wrong"}

    journal.add(event("d1"))
    assert journal.run("invalidate", "d1", "--reason", "wrong").out == "invalidated d1\n"


def test_an_observation_is_private_and_from_a_hook(journal):
    flags = ["--kind", "tool_call", "--id", "o1", "--seq", "0", "--callId", "c1"]
    assert journal.run("ledger", "observe", *flags).out == "observed o1\n"
    (stored,) = journal.stored()
    assert (stored["provenance"], stored["disclosure"], stored["sequence"]) == (
        "hook",
        "private",
        0,
    )
    assert stored["source"].startswith("hook/")


def test_values_are_redacted_and_ordinary_text_is_not(journal):
    plain = 'the token bucket in src/auth/secret_store.py, "ask-first", 3f2a9c1e5b7d'
    secret = f'use "{TOKEN}"\nfrom a@example.com in /home/dev/app'
    journal.record("--question", plain, "--rejected", secret, "--context", TOKEN)
    (stored,) = journal.stored()
    assert stored["context"] == "[REDACTED]"
    assert stored["data"] == {
        "question": plain,
        "rejected": ['use "[REDACTED]"\nfrom [REDACTED] in /[REDACTED]/app'],
    }


def test_an_oversized_entry_leaves_a_void(journal):
    assert "refused: redaction failed" in journal.record("--chosen", "x" * 270_000, code=1).err
    assert journal.run("coverage").json["voids"] == 1
    assert journal.shown() == {}


def test_deep_nesting_is_refused():
    data = {}
    for _ in range(32):
        data = {"inner": data}
    with pytest.raises(TooLarge, match="32 levels"):
        Ledger("shop").append("decision", data)


def test_a_full_segment_is_followed_by_the_next(journal):
    for _ in range(4):
        journal.record("--chosen", "word " * 40_000)
    names = sorted(path.name for path in journal.folder.rglob("*.jsonl"))
    assert names == ["primary.e1.0.jsonl", "primary.e1.1.jsonl"]


def test_a_workspace_is_needed_only_outside_a_repository(project):
    assert "--workspace is required" in handrail("show", code=2).err
    assert "cannot name a workspace" in handrail("show", "--workspace", "../x", code=2).err
    project.run("record", "--kind", "decision", "--id", "own")
    assert [record["id"] for record in project.records()] == ["own"]
    assert handrail("show", "--workspace", "other", cwd=project.root).json["entries"] == []


def test_in_a_sandbox_entries_wait_in_the_outbox_and_say_so(project, monkeypatch):
    def forbid(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    def run(*args, **options):
        return handrail(*args, cwd=project.root, **options)

    monkeypatch.setattr(Ledger, "store", forbid)
    about = ("--kind", "decision", "--subject", "README.md", "--chosen")
    run("record", *about, "tabs", "--id", "d1")
    run("record", *about, "elsewhere", "--workspace", "other")
    assert run("record", *about, "spaces", "--json").json["queued"] is True
    retraction = run("invalidate", "d1", "--reason", "no")
    assert (retraction.out, "queued in the outbox" in retraction.err) == ("invalidated d1\n", True)
    assert "could not complete" in run("ledger", "tombstone", "d1", "--reason", "x", code=1).err

    told = project.before_write("README.md").context

    assert ("spaces" in told, "tabs" in told, "elsewhere" in told) == (True, False, False)
    assert list(project.root.glob(".handrail/local/outbox/*")) == []
    assert len(handrail("show", "--workspace", "other").json["entries"]) == 1


def test_a_sandbox_that_forbids_the_outbox_too_gets_a_next_step(project, monkeypatch):
    def forbid(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system", f"{project.root}/.handrail/local")

    monkeypatch.setattr(Ledger, "store", forbid)
    monkeypatch.setattr("handrail.ledger.outbox.local_dir", forbid)
    failed = handrail("record", "--kind", "decision", cwd=project.root, code=1)
    assert "start the agent at the root of the repository" in failed.err


def test_the_earlier_tools_other_commands_lead_somewhere():
    assert "Everyday commands" in handrail("help").out
    assert "--kind" in handrail("help", "record").out
    assert "`ledger compact`" in handrail("compact", code=2).err
