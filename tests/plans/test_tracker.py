import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.config_schema import Plans
from handrail.core.errors import Refused
from handrail.plans import row_edits, tracker

CONFIG = Plans()


def read(text, **overrides):
    return tracker.read(text, "plan.md", Plans(**overrides))


def summary(text, **overrides):
    return [(r.id, r.title, r.state, r.depends_on) for r in read(text, **overrides)]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(
            "| ID | Slice | State | Depends on |\n|---|---|---|---|\n| A1 | x \\| y | Done | B1 |",
            id="escaped-pipe",
        ),
        pytest.param(
            "Task|Title|STATUS|Deps\n:--|:-:|--:|---\nA1|`x | y`|completed|B1\n",
            id="no-outer-pipes",
        ),
        pytest.param(
            "Text\r\n\r\n| **Status** | Needs | **Step** | Owner | Deliverable |\r\n|-|-|-|-|-|\r\n"
            "| ✅ **Complete** (Tuesday) | `B1` | [**A1**](#a1) | me | x \\| y |\r\n",
            id="decorated-reordered-crlf",
        ),
        pytest.param(
            "- list\n\n  | Slice | Summary | State | Needs |\n  |-|-|-|-|\n  | A1 | x \\| y | done 2026-01-02 | B1 |",
            id="indented",
        ),
    ],
)
def test_tables_as_people_write_them(text):
    assert summary(text) == [("A1", "x | y", "Complete", ("B1",))]


def test_other_tables_and_examples_are_not_slices():
    text = (
        "```\n| ID | State |\n|-|-|\n| X1 | Queued |\n```\n\n<!--\n| ID | State |\n|-|-|\n| X2 | Queued |\n-->\n\n"
        "| ID | Risk |\n|-|-|\n| R1 | fire |\n\n| # | Task | Status |\n|-|-|-|\n| **Phase two** | | |\n| 1 | Build | |\n"
    )
    assert summary(text) == [("1", "Build", "Queued", ())]


@pytest.mark.parametrize(
    ("cell", "state"),
    [
        ("in-progress", "In progress"),
        ("Accepted", "Accepted"),
        ("Blocked", "Blocked"),
        ("not done", "not done"),
        ("Done when the tests pass", "Done when the tests pass"),
        ("shipped", "Complete"),
    ],
)
def test_states(cell, state):
    (row,) = read(f"| ID | State |\n|-|-|\n| A1 | {cell} |", states={"Complete": ["Shipped"]})
    assert row.state == state


@pytest.mark.parametrize(
    ("cell", "ids"),
    [
        ("n/a", ()),
        ("—", ()),
        ("A1; A 2, A-3", ("A1", "A 2", "A-3")),
        ("A1-A3", ("A1", "A2", "A3")),
        ("A1 and A2 (soft)", ("A1", "A2")),
    ],
)
def test_dependencies(cell, ids):
    assert read(f"| ID | State | Deps |\n|-|-|-|\n| A9 | | {cell} |")[0].depends_on == ids


def test_a_section_runs_to_the_next_heading_of_its_level():
    text = "| ID | State |\n|-|-|\n| A1 | |\n\n### A10 — No\n\n### Slice A1: Yes\n\n```sh\n# x\n```\n#### Sub\nz\n## End\n"
    (row,) = read(text)
    assert (row.title, row.section) == ("Yes", "### Slice A1: Yes\n\n```sh\n# x\n```\n#### Sub\nz")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("| A1 | **Queued**    |       |\r\n", "| A1 | **Complete**  | abc   |\r\n"),
        ("|A1|Queued|old|", "|A1|Complete|abc|"),
        ("| A1 | Queued |", "| A1 | Complete | abc |"),
        ("A1 | done", "A1 | done | abc |"),
    ],
)
def test_an_edit_changes_only_its_cells(before, after):
    head = "Intro  \r\n\r\n| ID | State | SHA |\r\n|-|-|-|\r\n"
    assert (
        row_edits.mark(head + before, read(head + before)[0], "Complete", "abc", CONFIG)
        == head + after
    )


def test_a_row_with_a_stray_pipe_is_not_edited():
    text = "| ID | Title | State |\n|-|-|-|\n| A1 | a | b | Queued |"
    with pytest.raises(Refused, match=r"plan\.md:3 has more cells"):
        row_edits.mark(text, read(text)[0], "Complete", None, CONFIG)


cells = st.lists(st.sampled_from(["a", " ", "é", "\\|", "**b**", "`c`", "\t"]), max_size=4).map(
    "".join
)


@given(
    st.lists(st.tuples(cells, cells), min_size=1, max_size=4),
    st.sampled_from(["\n", "\r\n"]),
    st.data(),
)
def test_an_edit_leaves_every_other_line_and_cell_alone(rows, newline, data):
    lines = ["| ID | Title | State | Notes |", "|-|-|-|-|"]
    lines += [f"| A{n} |{title}| Queued |{note}|" for n, (title, note) in enumerate(rows)]
    text = newline.join(lines)
    n = data.draw(st.integers(0, len(rows) - 1))

    edited = row_edits.mark(text, read(text)[n], "Complete", "x \\| y", CONFIG)

    after = edited.split(newline)
    assert after[: n + 2] + after[n + 3 :] == lines[: n + 2] + lines[n + 3 :]
    assert after[n + 2].startswith(f"| A{n} |{rows[n][0]}| Complete |")
    assert read(edited)[n].evidence == "x | y"


def test_ids_of_several_parts_keep_their_dependencies_and_sections():
    text = (
        "| ID | State | Needs |\n|-|-|-|\n| W1-01 | Done | |\n| W1-02 | Queued | W1-01 2.3a |\n"
        "| W1 | Queued | |\n| login | Queued | |\n\n### W1-02: Second\n\n### W1 - Wave\n"
    )
    assert summary(text, id_pattern="^[a-z]+$") == [
        ("W1-01", "", "Complete", ()),
        ("W1-02", "Second", "Queued", ("W1-01", "2.3a")),
        ("W1", "Wave", "Queued", ()),
        ("login", "", "Queued", ()),
    ]


def test_a_row_that_is_not_read_is_named():
    rows = ["| S1 | Done |", "| ../2 | Queued |", "| **Wave two** | |", "", "| S3 | Queued |"]
    problems = []
    tracker.read("\n".join(["| ID | State |", "|-|-|", *rows]), "plan.md", CONFIG, problems)
    assert problems == [
        "plan.md:4 is left out: `../2` is not an id such as S1 or W1-01.",
        "plan.md:7 is left out: a line above it breaks its table.",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "| ID | State | Notes |\n|-|-|-|\n| S1 | todo | old |\n| S2 | todo | |\n",
        "Words.\r\nID | State | Notes\r\n--|--|--\r\nS2 | todo\r\nS1 | todo",
        "> | State | ID | Notes |\n> |-|-|-|\n> | **todo** | S1 | |\n",
    ],
)
def test_a_line_beneath_overrides_its_row_until_it_is_folded_in(text):
    def s1(text):
        return next(row for row in read(text) if row.id == "S1")

    begun = row_edits.mark_beneath(text, s1(text), "In progress", None, CONFIG)
    done = row_edits.mark_beneath(begun, s1(begun), "Complete", "abc", CONFIG)
    folded = row_edits.fold(done, s1(done), CONFIG)

    assert (s1(begun).state, s1(begun).evidence) == ("In progress", s1(text).evidence)
    assert set(text.splitlines()) < set(done.splitlines()) and done.count("prettier-ignore") == 1
    for result in (done, folded):
        assert (s1(result).state, s1(result).evidence) == ("Complete", "abc")
        assert len(read(result)) == len(read(text))
    assert "↳" not in folded
    assert s1(begun.replace("todo", "Blocked")).state == "Blocked"


def test_the_rows_under_a_broken_header_are_named():
    problems = []
    tracker.read("| ID | State | x\n|-|-|\n| S1 | Done |\n", "plan.md", CONFIG, problems)
    assert problems == ["plan.md:3 is left out: a line above it breaks its table."]
