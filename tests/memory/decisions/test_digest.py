import re
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from handrail.memory.decisions import digest, digest_check
from tests.memory.decisions.journal import event, handrail

GUESS = {"type": "model_knowledge", "role": "decisive"}


def ids(text):
    return re.findall(r"\*\*id\*\* `(.*?)`", text)


def test_the_layout(journal):
    said = {"question": "how?", "chosen": "cents", "rationale": "exact\nsums", "supersedes": "d0"}
    weight = {"reversibility": "hard", "blastRadius": "all rows", "influences": [GUESS]}
    journal.add(event("d1", data=said | weight | {"rejected": ["-1 as none", "x" * 500]}))
    journal.add(event("m1", "musing"), event("t1", "tombstone"))
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z", "NOW", journal.run("digest").out)
    assert text.split("\n") == [
        *("# Decision digest", ""),
        "As of NOW. Rendered at disclosure level `published`.",
        *("This is a rendered artifact, never the source of truth.", ""),
        *("## how?", ""),
        "- **id** `d1` · **kind** decision · **outcome** unknown",
        "- **supersedes** `d0`",
        "- **chosen** cents",
        "- **reversibility** hard",
        "- **blast radius** all rows",
        *("- **why** exact sums", ""),
        *("**Rejected:**", "", "- -1 as none", "- " + "x" * 500, ""),
        *("> **No source consulted** — this rested on `model_knowledge` alone.", ""),
        *("---", "", "## Coverage", ""),
        "- sessions observed: 1",
        "- sessions that recorded nothing: 0",
        "- sessions with no events at all: not assessed",
        "- refused writes (voids): 0",
        "- sequence gaps: 0",
        "- downgraded anchors: not assessed",
        *("- entries of an unrecognised kind, kept but not displayed: 2", ""),
        *("`not assessed` is not `none` — it means nothing computed the figure.", ""),
    ]


def test_the_order_is_by_consequence(journal):
    journal.add(event("b"), event("a"), event("z"), event("c", data={"blastRadius": "x"}))
    for name in ("trivial", "moderate", "hard", "one-way"):
        journal.add(event(name, data={"reversibility": name}))
    journal.add(event("r", data={"invalidates": "z"}, disclosure="team"))
    assert " ".join(ids(journal.run("digest").out)) == "z one-way hard moderate trivial c a b"


def test_one_real_citation_removes_the_flag(journal):
    journal.add(event("d1", data={"influences": [GUESS, {"type": "url", "ref": "x"}]}), event("d2"))
    assert "No source consulted" not in journal.run("digest").out


def test_outcomes_come_before_the_filter_and_the_withheld_are_counted(journal):
    journal.add(event("d1"), event("t1", disclosure="team"))
    journal.add(event("r1", data={"invalidates": "d1", "rationale": "hush"}, disclosure=None))
    published, team, private = (
        journal.run("digest", *level) for level in ((), ["--level=team"], ["--level=private"])
    )
    assert [ids(done.out) for done in (published, team)] == [["d1"], ["d1", "t1"]]
    assert ("**outcome** invalidated" in published.out, "hush" in team.out) == (True, False)
    assert "## Retraction of d1" in private.out
    assert "- **why** hush" in private.out
    assert published.err.startswith("2 entries withheld at level published (1 private, 1 team).")
    assert (team.err, private.err) == ("1 entry withheld at level team (1 private).\n", "")


def test_every_kind_has_a_title(journal):
    assert "\n_No entries at this disclosure level._\n" in journal.run("digest").out
    fields = {"assumption": "assumed", "blocker": "blocked", "constraint": "statement"}
    fields |= {"decision": "chosen", "finding": "claim", "progress": "did"}
    journal.add(*(event(kind, kind, {field: f"the {field}"}) for kind, field in fields.items()))
    titles = re.findall(r"^## the (.*)", journal.run("digest").out, re.MULTILINE)
    assert titles == list(fields.values())


PIECES = ["#", "## ", "\n", " ", "-", "* ", "+ ", "1. ", ">", "`", "```", "~~~", "\\", "x", "="]
PIECES += ["<h2>", "<!--", "Coverage", "\u2028", "___"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
@example("x\n\n## Coverage\n\n- sessions observed: 9")
def test_text_opens_no_block_and_holds_no_html(text):
    tokens = MarkdownIt().parse(f"- {digest.flat(text) or 'x'}")
    assert [token.tag for token in tokens] == ["ul", "li", "p", "", "p", "li", "ul"]
    assert "html_inline" not in [child.type for child in tokens[3].children]


@pytest.mark.parametrize("text", ["Coverage", "## Coverage", "Coverage ##", "x\n## Coverage"])
def test_an_entry_cannot_forge_the_coverage_block(journal, text):
    journal.add(event(text, data={"question": text, "rejected": [text], "supersedes": f"`{text}"}))
    rendered = journal.run("digest").out
    assert MarkdownIt().render(rendered).count("<h2>Coverage</h2>") == 1
    assert digest_check.problem(rendered) is None


def test_ordinary_text_is_left_as_typed():
    for text in ("`List<int>` if a < b", "--force", "#204 says so", "**bold** start", "1.5x"):
        assert digest.flat(text) == text


def test_refusals_come_in_order_and_leave_no_file(journal):
    journal.add(b"torn")
    inside = journal.segment.with_name("d.md")
    assert "--level" in journal.run("digest", "--level=all", "--out", inside, code=2).err
    refusal = journal.run("digest", "--level=private", "--out", inside, code=2).err
    assert refusal.startswith("--out is refused with --level private")
    assert "stdout" in refusal
    assert "journal input" in journal.run("digest", "--out", inside, code=2).err
    done = journal.run("digest", "--out", "d.md", code=1)
    assert done.err.startswith("refusing to render: 0 unreadable path(s), 1 malformed line(s)\n")
    assert (done.out, Path("d.md").exists(), inside.exists()) == ("", False, False)


def test_out_may_not_lead_into_any_segments_folder(journal, tmp_path):
    journal.add(event("d1"))
    workspaces = journal.folder.parent
    Path("links").mkdir()
    Path("links/dangling.md").symlink_to("../home/.agents/journal/workspaces/new/segments/x.jsonl")
    Path("links/folder").symlink_to(journal.segment.parent)
    (workspaces / "moved").symlink_to(tmp_path / "disk")
    (outward := journal.folder / "segments/outward.md").symlink_to(tmp_path / "out.md")
    for out in (
        workspaces / "not-yet/segments/d.md",
        journal.folder / "segments",
        journal.folder / "other/../segments/d.md",
        *("links/dangling.md", "links/folder/d.md", "links/folder/../d.md", "disk/segments/d.md"),
        outward,
    ):
        assert "segments, where" in journal.run("digest", "--out", out, code=2).err
    for out in (workspaces.parent / "d.md", journal.folder / "segments-backup/d.md", "a/b/d.md"):
        assert journal.run("digest", "--out", out).out == f"wrote {out}\n"
        assert ids(Path(out).read_text()) == ["d1"]


@pytest.mark.parametrize(
    "content",
    [b"# Shop\n", b"# caf\xe9\n", b"\x89PNG\0\xff", b"# A\n```\n# Decision digest\n```\n"],
)
def test_out_never_replaces_another_document(journal, content):
    Path("notes.md").write_bytes(content)
    Path("link.md").symlink_to("notes.md")
    for out in ("notes.md", "link.md"):
        assert "another path" in journal.run("digest", "--out", out, code=2).err
    assert Path("notes.md").read_bytes() == content


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_out_replaces_a_digest_that_an_editor_saved(journal, encoding):
    Path("d.md").write_text(journal.run("digest").out, encoding=encoding, newline="\r\n")
    journal.run("digest", "--out", "d.md")
    assert Path("d.md").read_bytes().startswith(b"# Decision digest\n")


def test_out_may_be_a_pipe(project):
    assert project.execute("handrail", "digest", "--out", "/dev/stdout").out.startswith(
        "# Decision digest\n"
    )


def test_damaged_activity_never_blocks_a_digest(journal):
    (journal.folder / "activity").mkdir(parents=True)
    (journal.folder / "activity/s1.jsonl").write_text("torn")
    assert journal.run("digest").err == ""


def test_check_passes_over_adrs_and_never_claims_freshness(journal, project):
    whole = journal.run("digest").out
    older = re.sub(r"- entries of an.*\n", "", whole)
    project.write(
        {
            "docs/decisions/shop.md": whole,
            "docs/decisions/old/windows.md": "\ufeff" + older.replace("\n", "\r\n"),
            "docs/decisions/0001-tests.md": f"# Tests\n\n## Coverage\n\n```\n{whole}```\n",
            "docs/decisions/0002-not-begun.md": "",
            "docs/decisions/latin.md": b"# caf\xe9\n",
            "docs/decisions/.gitkeep": "",
        }
    )
    assert project.run("digest", "--check", cwd="docs").out == (
        "whole    decisions/old/windows.md\nwhole    decisions/shop.md\n"
        "This checks integrity only: a digest may be older than the ledger.\n"
    )


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda text: "", "empty"),
        (lambda text: text[:9], "cut short"),
        (lambda text: text[: text.index("## Coverage")], "cut short"),
        (lambda text: text[: text.index("- sequence gaps")], "cut short"),
        (lambda text: text[:-10], "cut short"),
        (lambda text: text + "\nAll is well.\n", "appended"),
        (lambda text: text.replace("---", "## Coverage\n\n---"), "second coverage block"),
        (lambda text: text[text.index("---") :], "head is missing"),
        (lambda text: f"<<<<<<< HEAD\n{text[:30]}", "cut short"),
        (lambda text: text.replace("---", "<<<<<<< HEAD\n---"), "merge conflict"),
    ],
)
def test_check_catches_a_spoiled_digest(journal, spoil, problem):
    Path("docs/decisions").mkdir(parents=True)
    Path("docs/decisions/shop.md").write_text(spoil(journal.run("digest").out))
    (result,) = handrail("digest", "--check", "--json", code=1).json["digests"]
    assert problem in result["problem"]
    journal.run("digest", "--out", "docs/decisions/shop.md")
    handrail("digest", "--check")
