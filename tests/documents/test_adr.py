from concurrent.futures import ThreadPoolExecutor

import pytest

from handrail.core import clock, record_places
from handrail.documents import adr, document
from tests.rules.helpers import rule
from tests.support import Project


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("# ADR-002 — Use queues\n\nStatus: **accepted** · 2026-01-02\n", "accepted"),
        (
            "# ADR-002 — Use queues\n\nStatus: accepted; ruling 2 superseded by ADR-009\n",
            "accepted",
        ),
        (
            "# 2. Use queues\n\nDate: 2026-01-02\n\n## Status\n\nAccepted\n\n## Context\n",
            "accepted",
        ),
        ("---\nstatus: on hold\n---\n# Use queues\n", "on hold"),
        ("# Use queues\n\n* Status: proposed\n", "proposed"),
        ("---\nstatus: Deprecated\n---\n# Use queues\n", "deprecated"),
        ("# ADR 2: Use queues\n\n**Status:** Rejected\n", "rejected"),
        ("# ADR-0002 Use queues\n\n| Status | Accepted |\n", "accepted"),
        ("# Use queues\n\n## Status\n\n## Context\n", "unknown"),
        ("2. Use queues\n=============\n\nStatus\n------\n\nDeprecated\n", "deprecated"),
        ("Use queues\n===\n\nStatus\n---\n\nContext\n---\n\nText\n", "unknown"),
        ("# Use queues #\n\n## Status ##\nDeprecated\n---\n", "deprecated"),
        ("# Use queues\n<!--\nStatus: proposed\n-->\n~~~\nStatus: x\n~~~\n", "unknown"),
        ("# Use queues\n\n    Status: proposed\n\nStatus: accepted\n", "accepted"),
        ("# Use queues\n\n    Status: proposed\n", "proposed"),
    ],
)
def test_records_as_people_write_them(text, status):
    found = adr.parse(document.parse(text, "x.md"), 2)
    assert (found.title, found.status, found.superseded_by) == ("Use queues", status, ())


def test_supersession_is_followed_in_both_directions(project):
    later = "---\nsimt-supersedes: [ADR-001, {adr: ADR-002, ruling: 2, kind: narrowed}]\n---\n"
    project.write(
        {
            "doc/adr/0001-a.md": "# A\nStatus: accepted\nAffects: `src/a.py`, `lib/`\n",
            "doc/adr/0002-b.md": "\ufeff---\r\naffects: [src]\r\n---\r\n# B\r\nStatus: accepted\r\n",
            "doc/adr/0003-c.md": "# C\n\n## Status\n\nSuperseded by [4. D](0004-d.md)\n",
            "doc/adr/0004-d.md": later + "# D\nStatus: accepted\n",
            "doc/adr/0005-e.md": "---\nsupersedes: 4\n---\n# E\nStatus: proposed\n",
            "doc/adr/README.md": "# Index\n",
            "doc/adr/0000-template.md": "# Title\n",
            ".handrail/rules/a.md": rule("Text, as ADR-002 rules.", adr="ADR-001"),
        }
    )
    records = adr.load(project.repo)
    assert [one.superseded_by for one in records] == [("ADR-004",), (), ("ADR-004",), (), ()]
    assert [one.affects for one in records[:2]] == [("src/a.py", "lib/"), ("src",)]

    shown = project.run("rules", "why", "a").out
    assert "ADR-001  A: NOT in force (superseded by ADR-004)" in shown
    assert "ADR-002  B: in force (accepted; ruling 2 narrowed by ADR-004)" in shown
    assert [one["id"] for one in project.json("rules", "why", "ADR-002")["rules"]] == ["a"]
    assert len(project.json("rules", "why", "--all")["rules"]) == 3
    assert "Did you mean `conduct`?" in project.run("rules", "show", "conduc", code=2).err


def test_what_was_decided_and_when():
    text = (
        "# A\n\nDate: 2026-01-02\n\n## Decision Drivers\n\n- Cost\n\n## Decision Outcome\n\n"
        "1. Use \\*SQS\\*.\n2. Keep **one**.\n\n### Consequences\n\nGood.\n\n"
        "## Rejected options\n\n- Kafka: too\n  heavy\n"
    )
    found = adr.parse(document.parse(text, "x.md"), 1)
    assert (found.date, found.decision) == ("2026-01-02", "Use *SQS*. Keep one.")
    assert found.rejected == ("Kafka: too heavy",)


def test_decide_previews_then_writes_a_record_that_reads_back(project):
    project.write({"src/a.py": ""})
    assert project.json("decide", "Use queues")["id"] == "ADR-001"
    assert adr.load(project.repo) == []

    project.run("decide", "Use *queues*: <now>", "--affects", "a.py", "--yes", cwd="src")
    project.run("decide", "Café", "--supersedes", "ADR-001#1:narrowed", "--yes")
    first, second = adr.load(project.repo)
    assert (first.title, first.affects) == ("Use *queues*: <now>", ("src/a.py",))
    assert first.in_force and first.amended_by == (
        ("ADR-002", adr.Supersession(1, "1", "narrowed")),
    )
    assert (first.decision, first.rejected, len(first.date)) == ("", (), 10)
    assert second.path == "docs/decisions/ADR-002-cafe.md"
    assert project.json("check")["findings"] == []
    assert "no ADR-009" in project.run("decide", "X", "--supersedes", "9", code=2).err


@pytest.mark.slow
def test_no_two_runs_worktrees_or_branches_share_a_number(project, tmp_path):
    project.git("switch", "-qc", "other")
    project.commit({"docs/decisions/ADR-002-elsewhere.md": "# Elsewhere\n"})
    project.git("switch", "-q", "main")
    project.git("worktree", "add", "-q", "--detach", tmp_path / "linked")
    trees = [project, Project(tmp_path / "linked")] * 2
    with ThreadPoolExecutor(4) as pool:
        ids = pool.map(lambda tree: tree.json("decide", "Same title", "--yes")["id"], trees)
    assert sorted(ids) == ["ADR-003", "ADR-004", "ADR-005", "ADR-006"]


def test_decide_keeps_a_folder_s_own_naming(project):
    project.write({"doc/adr/0007-a.md": "# 7. A\n"})
    assert project.json("decide", "B")["path"] == "doc/adr/0008-b.md"


def test_a_ledger_decision_is_promoted_unless_it_is_private(project):
    data = {"question": "Which queue?", "chosen": "SQS", "rejected": ["Kafka: too heavy"]}
    shared = project.ledger().append("decision", data, disclosure="team")["id"]
    private = project.ledger().append("decision", data | {"chosen": "Hush"})["id"]

    text = project.read(project.json("decide", "--from", shared, "--yes")["path"])
    assert "— Which queue?" in text and "1. SQS" in text and "- Kafka: too heavy" in text
    before = project.files()
    assert "already ADR-001" in project.run("decide", "--from", shared, "--yes", code=2).err
    assert "is private" in project.run("decide", "--from", private, "--yes", code=2).err
    assert project.files() == before


@pytest.mark.parametrize("status", ["proposed", "on hold", "in review", "rejected"])
def test_a_record_that_does_not_bind_replaces_nothing(project, status):
    later = f"---\nsupersedes: 1\nstatus: {status}\n---\n# B\n"
    project.write({"adr/1-a.md": "# A\n", "adr/2-b.md": later})
    assert adr.load(project.repo)[0].standing == "in force"


def test_records_are_found_wherever_the_project_keeps_them():
    ours = [".agents/adr", "docs/ADRs/archive", "docs/internal/adr", "pay/architecture_decisions"]
    others = ["tests/fixtures/adr", ".journal/work/w/decisions", "docs/quadrant", "adr/a/b"]
    listed = [f"{folder}/0001-a.md" for folder in ours + others]
    listed += ["src/decisions/01_tree.py", "src/adr/README.md"]
    assert record_places.holding_adrs(listed) == ours


def test_the_files_that_a_record_names_are_governed_by_it(project):
    text = (
        "# 1. One runner\n\nsrc/run.ts and `db/pool.go:12` use Node.js and/or `src/`, as does\n"
        "[this](../../../src/a/b/) but not https://x.example/src/web.ts or `docs/guide.md`.\n\n"
        "```\nsrc/sample.ts\n```\n\n## Alternatives\n\n`src/lost.ts`\n"
    )
    code = ("run.ts", "go/db/pool.go", "a/b/c.ts", "sample.ts", "lost.ts", "web.ts")
    records = {"0001-a.md": text, "0002-b.md": "# B\n\nAffects: `src/web.ts`\n\n`src/run.ts`\n"}
    project.write({f"docs/internal/adr/{name}": text for name, text in records.items()})
    project.commit({"handrail.toml": ""} | {f"src/{name}": "" for name in code})
    named = [record.affects for record in adr.load(project.repo)]
    assert named == [("src/run.ts", "src/go/db/pool.go", "src/a/b"), ("src/web.ts",)]
    assert "One runner" in project.run("why", "src/run.ts").out
    project.start()
    assert "One runner" in project.before_write("src/go/db/pool.go").context


@pytest.mark.parametrize(
    ("files", "name", "text"),
    [
        pytest.param(
            {
                "0007-a.md": "# 7. A\n\nDate: 2020-01-01\n\n## Status\n\nAccepted\n\n## Decision\n\nX\n"
            },
            "0008-b.md",
            "# 8. B\n\nDate: TODAY\n\nSupersedes [ADR-007](0007-a.md)\n\nAffects: `README.md`\n\n"
            "## Status\n\nProposed\n\n## Decision\n\nWhat was decided, and why.\n",
            id="adr-tools",
        ),
        pytest.param(
            {
                "adr_007_a.md": "# ADR-007: A\n\n- Status: accepted\n- Deciders: us\n\n## Why\n",
                "adr_008_c.adoc": "= C\n",
                "template.md": "# T\n\n## Drivers\n\n{Say}\n\n## Decision Outcome\n\nChosen option: {x}\n",
            },
            "adr_009_b.md",
            "# ADR-009: B\n\n- Status: proposed\n- Deciders:\n\nSupersedes [ADR-007](adr_007_a.md)\n\n"
            'Affects: `README.md`\n\n## Drivers\n\n{Say}\n\n## Decision Outcome\n\nChosen option: "B"\n',
            id="own-template",
        ),
        pytest.param(
            {"0007-a.md": "---\ndate: 2020-01-01\n---\n# A\n\n## Considered Options\n\n- X\n"},
            "0008-b.md",
            '---\ndate: "TODAY"\nstatus: "proposed"\naffects: ["README.md"]\n'
            'supersedes: [{ "adr": "ADR-007" }]\n---\n\n# B\n\n## Considered Options\n',
            id="front-matter",
        ),
    ],
)
def test_a_new_record_takes_the_form_of_the_others(project, files, name, text):
    project.commit({f"docs/internal/adr/{name}": text for name, text in files.items()})
    project.run("decide", "B", "--affects=README.md", "--supersedes=7", "--proposed", "--yes")
    assert project.read(f"docs/internal/adr/{name}") == text.replace("TODAY", clock.iso()[:10])
    new = adr.load(project.repo)[-1]
    assert (new.title, new.status, new.affects) == ("B", "proposed", ("README.md",))
    assert new.supersedes == (adr.Supersession(7),)


def test_each_package_keeps_its_own_series(project):
    project.write({f"{top}docs/adr/0001-a.md": "# A\n" for top in ("", "pay/")})
    project.commit({"pay/docs/adr/0002-b.md": "# B\n\nSupersedes: ADR-001\n", "pay/a.py": ""})
    assert [record.in_force for record in adr.load(project.repo)] == [True, False, True]
    assert project.json("decide", "C")["path"] == "docs/adr/0002-c.md"
    assert project.json("decide", "C", "--affects=pay/a.py")["path"] == "pay/docs/adr/0003-c.md"


def test_old_faults_only_warn_and_an_unread_record_is_named(project):
    def found(*flags, code):
        findings = project.json("check", *flags, code=code)["findings"]
        return sorted(finding["file"].rpartition("/")[2] for finding in findings)

    texts = dict.fromkeys(
        ("0001-a.md", "0001-b.md", "0003-c.rst", "README.md", "notes.md"), "# A\n"
    )
    texts["2020-01-02-queues.md"] = "# Queues\n\nStatus: accepted\n"
    project.commit({f"docs/internal/adr/{name}": text for name, text in texts.items()})
    project.commit({"handrail.toml": ""})
    project.run("sync", "--yes")
    project.commit()
    assert found(code=0) == ["0001-b.md", "0003-c.rst", "2020-01-02-queues.md"]
    project.commit({"docs/internal/adr/0001-new.md": "# New\n"})
    assert "0001-new.md" in found(code=1)
    assert found("--base=HEAD~1", code=1) == ["0001-new.md"]
