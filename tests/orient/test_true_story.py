"""What the next session and `why` are told is what happened."""

import pytest

LINE = "total = price * quantity\n"
GATES = '[gates]\npre_commit = ["secret-scan"]\n'


@pytest.fixture
def shop(project):
    project.commit({"price.py": "", "tax.py": "", "handrail.toml": GATES})
    project.run("init", "--yes", "--harness", "claude")
    project.commit()
    return project


def page(shop):
    out = shop.root.parent / "report.html"
    shop.run("report", "--out", str(out))
    return out.read_text()


def test_an_edit_that_was_declined_is_not_reported_as_made(shop):
    shop.prompt("work out the total")
    shop.before_write("tax.py")
    shop.before_write("price.py")
    shop.write({"price.py": LINE})
    shop.stop()
    assert "- Edited: price.py\n" in shop.start(session="s2").context
    assert [one["files"] for one in shop.json("recall")["items"]] == [["price.py"]]
    assert "1 turn · 1 file<" in page(shop)


@pytest.mark.slow
def test_recall_and_the_report_count_an_ignored_file_but_no_turn_of_declined_edits(shop):
    shop.commit({".gitignore": "local.py\n"})
    for name, written in (("local.py", {"local.py": LINE}), ("tax.py", {})):
        shop.prompt(f"change {name}")
        shop.before_write(name)
        shop.write(written)
        shop.stop()
    assert [one["files"] for one in shop.json("recall")["items"]] == [["local.py"]]
    assert "2 turns · 1 file<" in page(shop)


def test_a_session_is_read_by_the_short_id_that_rewind_lists(shop):
    shop.prompt("work out the total", session="0123456789abcdef")
    assert "work out the total" in shop.run("chat", "read", "--session", "01234567").out


@pytest.mark.slow
def test_work_that_was_rewound_is_not_told_as_if_it_stood(shop):
    def gone():
        (last,) = (one for one in shop.json("recall")["items"] if one["kind"] == "chat")
        assert shop.json("resume")["lastSession"]["takenBack"] == last["takenBack"]
        return last["takenBack"]

    def marks(path):
        return [one["mark"] for one in shop.json("why", path)["items"] if one["kind"] == "turn"]

    shop.prompt("work out the total")
    shop.write({"price.py": LINE, "tax.py": "rate = 2\n"})
    shop.stop()
    shop.run("rewind", "last", "price.py", "--yes")
    assert gone() == ["price.py"]
    assert "has since rewound its last change to price.py\n" in shop.run("resume").out
    assert "Rewound since: price.py" in shop.run("recall", "price.py").out
    assert (marks("price.py"), marks("tax.py")) == (["rewound"], [""])
    assert marks(".") == ["partly rewound"]

    assert '>rewound</span> <span class="quiet">1 file<' in page(shop)

    shop.run("undo", "--yes")
    assert gone() == [] and "rewound" not in page(shop)
    shop.run("rewind", "last", "--yes")
    assert gone() == ["price.py"]

    shop.prompt("try again")
    shop.write({"price.py": "total = 0\n"})
    shop.stop()
    assert gone() == []
    assert shop.json("recall", "work out the total")["items"][0]["takenBack"] == ["price.py"]
    assert marks("price.py") == ["", "rewound"]


@pytest.mark.slow
def test_a_rewind_that_goes_further_back_leaves_the_first_one_standing(shop):
    for session in ("s1", "s2"):
        shop.prompt("work out the total", session=session)
        shop.write({"price.py": f"{session} = 1\n"})
        shop.stop(session=session)
    for turn in shop.json("rewind")["turns"]:
        shop.run("rewind", turn["id"], "--yes")
    assert [one["takenBack"] for one in shop.json("recall")["items"]] == [["price.py"]] * 2


@pytest.mark.slow
def test_an_owners_command_is_not_taken_for_the_request(shop):
    shop.prompt("work out the total")
    shop.stop()
    assert "succeeded" in shop.prompt("handrail allow push").notice
    shop.write({"price.py": LINE})
    shop.stop()
    for told in (shop.run("why", "price.py:1").out, shop.start(session="s2").context):
        assert "work out the total" in told and "handrail allow" not in told


@pytest.mark.slow
def test_a_secret_scan_proves_no_line(shop):
    shop.prompt("work out the total")
    shop.write({"price.py": LINE})
    shop.stop()
    shop.commit()
    assert "none is recorded for content with this line" in shop.run("why", "price.py:1").out


@pytest.mark.slow
def test_handrails_own_files_come_last_in_a_brief(shop):
    shop.commit({"notes.md": "Each decision has a constraint.\n"})
    files = shop.json("brief", "record a decision, finding or constraint")["files"]
    assert files[0]["path"] == "notes.md"


@pytest.mark.parametrize(
    ("output", "summary"),
    [
        ("Test Files 1 passed (1)\nTests 38 passed (38)\nDuration 1.6s", "Tests 38 passed (38)"),
        ("Tests: 4 passed, 4 total\nTime: 1 s\nRan all test suites.", "Tests: 4 passed, 4 total"),
        ("building\nok example.com/shop", "ok example.com/shop"),
    ],
)
def test_a_run_is_summed_up_by_its_count_of_tests(project, output, summary):
    project.write({"output": output})
    project.run("evidence", "run", "--", "cat", "output")
    assert project.records("check_run")[0]["data"]["summary"] == summary
