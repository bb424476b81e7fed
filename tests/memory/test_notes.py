"""A decision reaches every reader alike, however it was recorded."""

import json
import re

import pytest

from handrail.documents.standing import standing_of
from handrail.memory.journal.decision_scope import NamedFiles
from tests.support import Project

MONEY, OTHER = "src/money.py", "src/mail.py"
CENTS = "Totals are whole cents"
BODY = (
    "## Decision\n\nCount cents in `{}`.\n\n## Rationale\n\nFloats drift, as src/mail.py shows.\n"
)


@pytest.fixture
def shop(project):
    files = {MONEY: "def total(): ...\n", OTHER: "def send(): ...\n"}
    project.commit(files | {"handrail.toml": '[journal]\nvisibility = "team_shared"\n'})
    return project


def record(project, title=CENTS, *more):
    about = ("--subject", MONEY, "--question", title)
    return project.json("record", "--kind=decision", *about, *more)["id"]


def decide(project, title=CENTS, *more, affects="src/mon*.{py,sh}"):
    return project.json("decide", title, "--affects", affects, "--yes", *more)["id"]


def work_entry(project, title=CENTS, *more):
    if not (project.root / ".journal").exists():
        project.run("work", "new", "Billing")
    words = ("work", "entry", "decision", "--title", title, *more)
    return project.json(*words, stdin=BODY.format(MONEY))["id"]


def graph(project, *options):
    with open(project.json("report", *options)["path"], encoding="utf-8") as page:
        return json.loads(re.search(r'id="entries">(.*?)</script>', page.read())[1])


WAYS = [record, decide, work_entry]
READERS = {
    "first edit": lambda project: project.before_write(MONEY).context,
    "resume": lambda project: project.run("resume").out,
    "brief": lambda project: project.run("brief", "Speed up src/money.py").out,
    "why": lambda project: project.run("why", MONEY).out,
    "recall": lambda project: project.run("recall", "totals").out,
    "report": lambda project: str(graph(project)),
}


def heard_by(project, text=CENTS):
    return [name for name, read in READERS.items() if text in read(project)]


@pytest.mark.parametrize("way", WAYS)
def test_a_decision_made_in_this_session_reaches_every_reader(shop, way):
    assert shop.before_write(MONEY).context == ""

    way(shop)

    assert heard_by(shop) == list(READERS)
    assert shop.before_write(MONEY).context == ""
    assert shop.before_write(OTHER).context == ""


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_every_reader_gives_a_superseded_decision_the_same_standing(shop, way):
    way(shop, "Use decimals", "--supersedes", way(shop))

    assert heard_by(shop) == ["why", "recall", "report"]
    for reader in ("why", "recall"):
        assert re.search(rf"{CENTS}.* \[superseded", READERS[reader](shop))
    standings = {node["title"]: node.get("standing") for node in graph(shop)}
    assert standings == {CENTS: "superseded", "Use decimals": None}


def test_an_entry_of_another_type_and_work_item_supersedes_for_every_reader(shop):
    old = work_entry(shop)
    assert CENTS in shop.run("resume").out
    shop.run("work", "new", "Tax")
    shop.run("work", "entry", "doc", "--title=Decimals", "--supersedes", old, stdin="All of it.")
    assert heard_by(shop) == ["why", "recall", "report"]


def test_what_a_session_start_left_unread_is_found_by_a_search(shop):
    shop.write({".journal/work/old/docs/okapi.md": "# About okapi\n"})
    shop.start()
    assert "About okapi" in shop.run("recall", "okapi").out


def test_an_invalidated_entry_has_one_word_in_text_and_keeps_its_words_in_json(shop):
    id = record(shop)
    shop.run("invalidate", id, "--reason=Tax needs fractions")

    for reader in ("why", "recall"):
        assert f"{CENTS} [invalidated]" in READERS[reader](shop)
    (found,) = [item for item in shop.json("why", MONEY)["items"] if item["id"] == id]
    (shown,) = shop.json("show", "--id", id)["entries"]
    assert (found["mark"], found["standing"]) == ("retracted", "invalidated")
    assert (shown["outcome"], shown["live"]) == ("invalidated", False)


@pytest.mark.parametrize(
    ("status", "standing"), [("Proposed", "proposed"), ("Obsolete", "deprecated")]
)
def test_a_record_that_does_not_bind_is_never_told_without_its_standing(shop, status, standing):
    text = f"# {CENTS}\n\nStatus: {status}\n\nAffects: `{MONEY}`\n"
    shop.write({"docs/adr/0001-cents.md": text})

    told = {name: read(shop) for name, read in READERS.items()}

    assert CENTS not in told.pop("first edit") + told.pop("resume")
    assert [name for name, text in told.items() if CENTS in text and standing not in text] == []
    assert CENTS in told["why"]


@pytest.mark.parametrize(
    ("status", "facts", "standing"),
    [
        ("unknown", {}, "in force"),
        ("accepted", {"superseded": True}, "superseded"),
        ("on hold", {}, "proposed"),
        ("reverted", {}, "reverted"),
        ("reverted", {"superseded": True}, "superseded"),
        ("invalidated", {"superseded": True, "expired": True}, "invalidated"),
        ("held", {"expired": True}, "expired"),
    ],
)
def test_standing(status, facts, standing):
    assert standing_of(status, **facts) == standing


@pytest.mark.slow
def test_what_is_private_stays_out_of_all_that_is_shared(shop):
    shop.commit({"handrail.toml": ""})
    shop.git("checkout", "-qb", "change")
    shop.commit({MONEY: "def total(): return 1\n"})
    record(shop, "Hush from the ledger", "--disclosure=private")
    work_entry(shop, "Hush from the journal on totals")
    decide(shop)

    assert heard_by(shop, "Hush from the journal") == list(READERS)[:-1]
    assert [node["title"] for node in graph(shop)] == [CENTS]
    assert shop.json("report")["withheld"] == 2
    assert graph(shop, "--level=published") == []
    shared = shop.run("pr-body", "--base=main").out + shop.run("digest", "--level=team").out
    assert "Hush" not in shared

    shop.run("work", "visibility", "team_shared")
    assert "Hush from the journal" in READERS["report"](shop)


@pytest.mark.parametrize("way", [decide, work_entry])
def test_a_decision_comes_and_goes_with_a_checkout_in_any_worktree(shop, way, tmp_path):
    shop.git("worktree", "add", "-q", "--detach", tmp_path / "linked")
    linked = Project(tmp_path / "linked")
    assert linked.before_write(MONEY).context == ""
    way(shop)
    shop.commit()

    linked.git("checkout", "-q", "--detach", "main")
    assert CENTS in linked.before_write(MONEY).context
    linked.git("checkout", "-q", "--detach", "main~")
    assert linked.before_write(MONEY, session="s2").context == ""


class TestTypedByHand:
    OLD = "docs/adr/0001-old.md"

    @pytest.fixture(autouse=True)
    def many_records(self, shop):
        shop.write({self.OLD: "# Old\n"})
        shop.write({f"docs/adr/{n:04}-x.md": f"# Record {n}\n" for n in range(2, 30)})
        shop.start()

    def told_after_typing(self, shop, path, between=lambda: None):
        shop.write({path: f"# {CENTS}\n\nAffects: `{MONEY}`\n\n{BODY.format(MONEY)}"})
        between()
        return shop.before_write(MONEY).context

    @pytest.mark.parametrize(
        "path",
        ["docs/adr/0030-new.md", "docs/adr/0029-x.md", ".journal/work/billing/decisions/cents.md"],
    )
    def test_a_new_or_recent_file_counts_at_once(self, shop, path):
        assert CENTS in self.told_after_typing(shop, path)

    def test_an_old_file_counts_from_the_next_prompt(self, shop):
        assert CENTS in self.told_after_typing(shop, self.OLD, lambda: shop.prompt("Go"))

    def test_an_old_file_that_the_agent_edits_counts_at_once(self, shop):
        shop.before_write(self.OLD)
        assert CENTS in self.told_after_typing(shop, self.OLD)


def test_accepting_a_proposal_is_told_to_a_session_that_has_edited_the_file(shop):
    decide(shop, CENTS, "--proposed")
    assert shop.before_write(MONEY).context == ""
    (path,) = (shop.root / "docs/decisions").iterdir()
    path.write_text(path.read_text().replace("proposed", "accepted"))

    assert shop.before_write(MONEY).context == (
        f"Handrail: on record for {MONEY} (keep to it, or record what supersedes it):\n"
        f"- ADR-001: {CENTS}\n"
        f"  in full: docs/decisions/{path.name}"
    )


def test_odd_files_among_the_records_silence_none_of_the_others(shop):
    decide(shop)
    shop.write({"docs/decisions/0002-\udcff.md": "", "docs/decisions/0003-x.md": b"\xff\x00\xfe"})
    (shop.root / "docs/decisions/0004-link.md").symlink_to("nowhere")
    assert CENTS in shop.before_write(MONEY).context
    assert [item["id"] for item in shop.json("resume")["decisions"]] == ["ADR-001"]


def test_an_entry_that_became_an_adr_is_told_once(shop):
    shop.run("decide", "--from", record(shop), "--yes")
    assert shop.before_write(MONEY).context.count(CENTS) == 1
    assert shop.run("resume").out.count(CENTS) == 1


def test_no_store_crowds_the_others_out_of_the_key_decisions(shop):
    decide(shop)
    for n in range(6):
        shop.ledger().append("decision", {"question": f"Later question {n}"})
    assert CENTS in shop.run("resume").out


def test_which_files_a_journal_decision_is_about(shop):
    shop.write(dict.fromkeys(["Makefile", "dev", "a/index.ts", "b/index.ts"], ""))
    cases = {
        f"## Context\n{OTHER}\n## Decision\nIn **{MONEY}**.\n## Rationale\n{OTHER}": [MONEY],
        f"## Context\n{MONEY} drifts.\n## Decision\nCents.\n## Rationale\n{OTHER}": [MONEY],
        f"## Decision\nCents.\n## Rationale\nSee [it]({MONEY}:3).": [MONEY],
        f"## Options Considered\n{MONEY}\n## Validation / Evidence\n{MONEY}": [],
        f"## Decision\n```\npytest {MONEY}\n```\nhttps://example.com/{MONEY}": [],
        "## Decision\nNode.js and/or dev tools, e.g. in src, 1.5/2.0": [],
        "## Decision\nOnly money.py, never index.ts": [MONEY],
        "## Decision\nThe Makefile, `src/` and src/new.py": ["Makefile", "src", "src/new.py"],
        "## Decision\nAll of `src/**/*.{py,sh}`, and/or *this*": ["src/**/*.{py,sh}"],
    }
    named = NamedFiles(shop.repo)
    assert {text: named.scope("Cents", text, {}) for text in cases} == cases
    stated = {OTHER: "changes", "Makefile": "mentions"}
    assert named.scope(f"Cents in {MONEY}", "", stated) == [OTHER, MONEY]
