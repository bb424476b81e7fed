import pytest

from handrail.cli.why import render
from handrail.core import tree
from handrail.core.errors import Refused
from handrail.orient.why import answer
from tests.orient.test_brief import GOVERNANCE

PRICE = "src/shop/price.py"
FIXED = "def round_total(amount):\n    cents = to_cents(amount)\n    return cents / 100\n"


def turn(project, prompt, files, session="s1"):
    project.prompt(prompt, session=session)
    project.write(files)
    project.stop(session=session)


def why(project, target):
    """The answer's items by kind."""
    found = answer.about(project.repo, target)
    render(found)
    return {item["kind"]: item for item in reversed(found["items"])} | {"line": found["line"]}


def ran(project, command, passed=True):
    held = tree.current(project.repo)
    data = {"cmd": command, "exit": int(not passed), "passed": passed, "origin": "manual"}
    project.ledger().append("check_run", data | {"tree": held}, subject=held)


def test_a_line_leads_to_its_prompt_session_check_and_commit(shop):
    turn(shop, "Round to cents", {PRICE: FIXED})
    ran(shop, "pytest -q")
    assert "not committed yet" in render(answer.about(shop.repo, f"{PRICE}:2"))
    shop.commit(message="Count in cents")

    text = shop.run("why", "shop/price.py:2", cwd="src").out

    assert text.splitlines()[:7] == [
        "src/shop/price.py:2",
        "  cents = to_cents(amount)",
        "",
        "  Asked       “Round to cents”",
        "  Written by  claude, on branch main, just now  (session s1)",
        "  Check       `pytest -q` passed  (exit status only; run by Handrail, just now)",
        f"  Commit      {shop.git('rev-parse', 'HEAD')[:8]} Count in cents  (Test, just now)",
    ]
    untouched = why(shop, f"{PRICE}:1")
    assert untouched["line"]["status"] == "not recorded"
    assert untouched["commit"]["detail"] == "Open the shop"


def test_a_line_leads_to_the_goal_that_it_served_and_the_check_that_proved_it(shop):
    shop.run(
        "goal",
        "new",
        "Count in cents",
        "--id",
        "cents",
        "--check",
        f"grep -q cents {PRICE}",
        "--start",
    )
    turn(shop, "Get on with the goal", {PRICE: FIXED})

    found = why(shop, f"{PRICE}:2")

    assert (found["goal"]["id"], found["goal"]["status"]) == ("cents", "complete")
    assert (found["check"]["passed"], found["check"]["goal"]) == (True, "cents")


def test_a_goal_id_that_was_used_again_shows_the_run_of_that_time(shop):
    turn(shop, "Round to cents", {PRICE: FIXED})
    ledger, first = shop.ledger(), {"runId": "r1", "title": "Cents", "status": "active"}
    ledger.append("goal_event", first, subject="money")
    ledger.append("turn_change", shop.records("turn_change")[0]["data"] | {"goal": "money"})
    ledger.append("goal_event", first | {"status": "complete"}, subject="money")
    ledger.append("goal_event", first | {"runId": "r2", "title": "Euros"}, subject="money")

    goal = why(shop, f"{PRICE}:2")["goal"]

    assert (goal["detail"], goal["status"]) == ("Cents", "complete")


def test_it_survives_a_squash_a_shift_and_a_rename(shop):
    shop.git("checkout", "-qb", "work")
    turn(shop, "Round to cents", {PRICE: FIXED})
    shop.commit()
    turn(shop, "Add tax", {PRICE: FIXED + "TAX_PERCENT = 19\n"})
    shop.commit()
    shop.git("checkout", "-q", "main")
    shop.git("merge", "--squash", "work")
    shop.commit({PRICE: "# Prices\n" + shop.read(PRICE).replace("\n", "\r\n")}, "Squash")
    shop.git("mv", PRICE, "money.py")

    for _ in ("staged", "committed"):
        assert why(shop, "money.py:3")["prompt"]["detail"] == "Round to cents"
        assert why(shop, "money.py:5")["prompt"]["detail"] == "Add tax"
        assert why(shop, "money.py:5")["commit"]["detail"] == "Squash"
        assert why(shop, "money.py:1")["line"]["status"] == "not recorded"
        shop.commit()
    assert why(shop, "money.py")["turn"]["detail"] == "claude: Add tax"


def test_the_same_line_in_two_places_goes_to_each_writer(shop):
    one, two, three = (f"def {name}():\n    return None\n" for name in ("one", "two", "three"))
    turn(shop, "First", {"a.py": one}, "s1")
    turn(shop, "Second", {"a.py": one + two}, "s2")
    shop.write({"a.py": three + one + two})

    sessions = [why(shop, f"a.py:{number}")["session"]["id"] for number in (2, 4, 6)]

    assert sessions == [None, "s1", "s2"]


def test_a_line_that_a_person_changed_or_copied_is_not_credited(shop):
    turn(shop, "Round to cents", {PRICE: FIXED})
    shop.write({PRICE: FIXED.replace("100", "1000"), "copy.py": FIXED})

    assert why(shop, f"{PRICE}:3")["line"]["status"] == "not recorded"
    assert why(shop, "copy.py:2")["line"]["status"] == "not recorded"


def test_overlapping_sessions_make_it_ambiguous(shop):
    shop.prompt("One", session="s1")
    turn(shop, "Two", {PRICE: FIXED}, "s2")
    shop.stop(session="s1")

    found = why(shop, f"{PRICE}:2")

    assert found["line"]["status"] == "ambiguous"
    assert {one["id"] for one in found["session"]["candidates"]} == {"s1", "s2"}
    assert "prompt" not in found


def test_only_a_check_on_content_with_the_line_proves_it(shop):
    ran(shop, "before")
    turn(shop, "Round to cents", {PRICE: FIXED})
    ran(shop, "pytest", passed=False)
    assert why(shop, f"{PRICE}:2")["check"]["detail"] == "`pytest` failed"

    turn(shop, "Fix the helper", {"helper.py": "to_cents = int\n"})
    ran(shop, "pytest")
    turn(shop, "Undo that", {PRICE: "pass\n"})
    ran(shop, "without")
    shop.write({PRICE: FIXED})

    items = answer.about(shop.repo, f"{PRICE}:2")["items"]
    assert [item["detail"] for item in items if item["kind"] == "check"] == ["`pytest` passed"]


def test_a_cleared_prompt_is_not_recorded_and_no_other_stands_in(shop):
    shop.write({"handrail.toml": "[chat]\nenabled = false\n"})
    turn(shop, "Round to cents", {PRICE: FIXED})
    shop.write({"handrail.toml": ""})
    turn(shop, "Something else", {})

    found = why(shop, f"{PRICE}:2")

    assert found["prompt"]["detail"].startswith("not recorded")
    assert found["session"]["id"] == "s1"


def test_a_path_shows_what_governs_it_with_the_retired_marked(shop):
    shop.commit(GOVERNANCE)
    anchor = [{"type": "file", "ref": PRICE}]
    old = shop.ledger().append("decision", {"question": "Truncate?", "anchors": anchor})
    shop.ledger().append("finding", {"claim": "Wrong", "invalidates": old["id"]})

    items = shop.json("why", PRICE)["items"]

    assert {(item["kind"], item["detail"]) for item in items} >= {
        ("adr", "Keep money in cents"),
        ("adr", "Use floats [superseded by ADR-002]"),
        ("rule", "Never round twice"),
        ("lesson", "Long past [expired 2020-01-01]"),
        ("skill", "money: Change prices safely"),
        ("gate", "ruff check"),
        ("decision", "Truncate? [retracted]"),
    }
    assert "CDN" not in str(items)
    assert why(shop, "src")["adr"]["id"] == "ADR-002"
    assert [(i["id"], i["token"]) for i in shop.json("why")["items"]] == [("ADR-002", "src/gone/")]


def test_decisions_and_work_entries_follow_a_rename_and_show_their_age(shop):
    shop.run(
        "record",
        "--kind",
        "decision",
        "--subject",
        PRICE,
        "--question",
        "Places?",
        "--chosen",
        "one",
    )
    shop.run("work", "new", "Prices")
    text = f"# Round in one place\n\nChanged `{PRICE}`.\n\n## Current State\n\nDone.\n\n## Next Steps\n\nNone.\n"
    shop.run("work", "entry", "implementation", stdin=text)
    shop.git("mv", PRICE, "money.py")
    shop.commit()
    shop.write({"money.py": FIXED})

    found = why(shop, "money.py")

    assert found["decision"]["detail"].startswith("Places? → one [stale")
    assert found["work"]["detail"] == "Round in one place"


def test_a_turn_too_large_to_keep_is_named_as_the_reason(shop):
    turn(shop, "Generate", {"table.py": "".join(f"row_{n} = {n}\n" for n in range(9000))})
    assert "too many" in why(shop, "table.py:5")["line"]["reason"]


def test_a_secret_line_is_not_shown(shop):
    shop.write({".env": "PIN=1234\n"})
    assert "1234" not in shop.run("why", ".env:1").out


@pytest.mark.parametrize(
    ("target", "code"),
    [
        (f"{PRICE}:0", "bad-line"),
        (f"{PRICE}:3", "bad-line"),
        (f"{PRICE}:1-2", "bad-line"),
        ("nothing.py:1", "no-such-file"),
        ("../elsewhere.py", "outside-project"),
    ],
)
def test_a_place_that_is_not_there_is_refused(shop, target, code):
    with pytest.raises(Refused) as refusal:
        answer.about(shop.repo, target)
    assert refusal.value.code == code


def test_work_on_a_goal_that_was_set_by_a_prompt_leads_to_that_prompt(shop):
    turn(shop, "Tidy the notes", {"notes.txt": "tidy\n"})
    assert (
        "This session is held" in shop.prompt("/handrail goal round to cents --check false").notice
    )
    shop.write({PRICE: FIXED})
    shop.stop()
    turn(shop, "handrail allow push", {PRICE: FIXED + "RATE = 2\n"})

    for line in (2, 4):
        assert "round to cents" in why(shop, f"{PRICE}:{line}")["prompt"]["detail"]

    turn(shop, "/handrail resume", {PRICE: FIXED}, session="s2")
    assert shop.json("resume")["lastSession"]["id"] == "s2"


def test_a_count_is_told_once_and_a_command_that_was_not_found_is_no_check(shop):
    turn(shop, "Round to cents", {PRICE: FIXED})
    shop.after_shell("pytest -q", output="2 passed in 0.01s\n")
    shop.run("evidence", "run", "--", "sh", "-c", "pytset", code=1)

    text = shop.run("why", f"{PRICE}:2").out

    assert "`pytest -q` passed  (2 tests;" in text
    assert "pytset" not in text
